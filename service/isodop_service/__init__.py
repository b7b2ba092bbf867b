"""Internal: the HTTP service. Programs use the HTTP API, the command or `import isodop`."""

__version__ = "0.1.0"
