// The three geometry operations for SICD scenes.
#include "geometry/geo2rdr.cuh"
#include "geometry/offsets.cuh"
#include "geometry/rdr2geo.cuh"
#include "geometry/sicd_sensor.cuh"

namespace isodop {
using SicdGeometry = Geometry<SicdSensor>;
}

KERNEL(rdr2geo, SicdGeometry, 4, rdr2geo)
KERNEL(geo2rdr, SicdGeometry, 4, geo2rdr)
KERNEL(offsets, SicdGeometry, 4, offsets)
