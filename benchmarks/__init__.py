"""Measurements of isodop beside its peers. docs/performance.md gives the methods."""
