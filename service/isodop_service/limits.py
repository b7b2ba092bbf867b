"""Limits that are part of the schema. Those an operator can change are in `settings`."""

POLY_ORDER = 31
LAYERS = 32
TRANSFORM_STEPS = 16
BESSEL_ORDER = 256
NAME_LENGTH = 64
INLINE_VALUES = 1_000_000
AXIS_COUNT = 2**40
ROW_BYTES = 64 * 2**20
BATCH_BYTES = 64 * 2**20
STATE_VECTORS = 100_000
# The geodetic conversion is good to 0.1 mm within this many metres of the ellipsoid.
HEIGHT = 50_000
