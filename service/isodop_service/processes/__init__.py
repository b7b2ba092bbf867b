"""The processes of a running service: a supervisor that accepts connections, and workers that answer them."""
