"""SAR geometry over HTTP."""
