"""From a request to its job, one module an operation."""
