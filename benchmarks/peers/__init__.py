"""The other ways to get the same answers, which the rows time beside isodop."""
