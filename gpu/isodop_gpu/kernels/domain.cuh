// The points of one launch: a stretch of a grid in row-major order, or of a list.
#pragma once
#include "vector_math.cuh"

namespace isodop {

struct Axis {
  const double* values;  // or null, for start + i * step
  double start, step;
  double last;  // the highest index
};

struct Domain {
  Axis x, y;
  const double* z;  // or null
  double first_row;
  int first_column;
  int columns;  // 0 for a list of points, whose x is NaN where a point has no value
  int count;
  int block_points;
  double column_reciprocal;
};

INLINE Real coordinate(const Axis& axis, const Real& index) {
  return axis.values ? gather(axis.values, index, axis.last) : axis.start + index * axis.step;
}

// A run of coordinates from `index` on, with one test of the axis's kind for all of them.
template <int N>
INLINE void coordinates(const Axis& axis, const Real& index, Real (&run)[N]) {
  if (axis.values) {
    UNROLL for (int i = 0; i < N; ++i) run[i] = gather(axis.values, index + double(i * LANES), axis.last);
  } else {
    UNROLL for (int i = 0; i < N; ++i) run[i] = axis.start + (i ? index + double(i * LANES) : index) * axis.step;
  }
}

// x and y of the launch's points from `first` on. Lanes past its end repeat the last point.
INLINE Real2 coordinates(const Domain& domain, int first) {
  Real point = min(lane_numbers() + double(first), Real(domain.count - 1));
  if (domain.columns == 0) return {coordinate(domain.x, point), coordinate(domain.y, point)};
  point = point + double(domain.first_column);
  Real row = floor((point + 0.5) * domain.column_reciprocal);
  return {coordinate(domain.x, fma(row, Real(-domain.columns), point)), coordinate(domain.y, row + domain.first_row)};
}

}  // namespace isodop
