"""Internal: numbers in, numbers out, on the GPU or the CPU. It knows nothing of HTTP, pydantic or files."""
