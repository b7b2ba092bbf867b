// The three geometry operations for slant-range and ground-range scenes.
#include "geometry/geo2rdr.cuh"
#include "geometry/offsets.cuh"
#include "geometry/orbit_sensor.cuh"
#include "geometry/rdr2geo.cuh"

namespace isodop {
using OrbitGeometry = Geometry<OrbitSensor>;
}

KERNEL(rdr2geo, OrbitGeometry, 4, rdr2geo)
KERNEL(geo2rdr, OrbitGeometry, 5, geo2rdr)
KERNEL(offsets, OrbitGeometry, 4, offsets)
