"""`python -m isodop`."""

from isodop.cli import main

main()
