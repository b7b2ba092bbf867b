// Every helper on Real and Mask. test_lanes.py knows a result by the text in its REPORT.
#include "core/vector_math.cuh"

namespace isodop {

struct Probe {
  const double* inputs;  // [3][count], where count is a multiple of LANES
  double* outputs;       // [reports][count]
  int count;
};

INLINE Real flag(const Mask& mask) { return select(mask, Real(1.0), Real(0.0)); }

INLINE Real through_integers(const Real& x) {
  int whole[LANES];
  store_whole(whole, x);
  return from_lanes([&](int lane) { return double(whole[lane]); });
}

INLINE Singles narrowed(const Real& x) {
  float values[LANES];
  for (int lane = 0; lane < LANES; ++lane) values[lane] = float(lane_of(x, lane));
  return load_lanes(values);
}

// Each lane's table entry, times the number of visits that claimed the lane.
INLINE Real visited(const double* table, const Real& index, double last) {
  Real sum = 0.0;
  for_each_distinct(index, last, [&](int row, const Mask& here) { sum = sum + flag(here) * table[row]; });
  return sum;
}

struct Flagged {
  Real value;
  Mask mask;
};

// The two table entries after each lane's own.
INLINE Real2 next_two(const double* table, const Real& index, double last) {
  int row[LANES];
  store_whole(row, safe_index(index, last));
  const double* at[LANES];
  for (int lane = 0; lane < LANES; ++lane) at[lane] = table + row[lane];
  Real2 pair;
  gather_pairs(at, 1, pair.x, pair.y);
  return pair;
}

#define REPORT(...) store_lanes(place, Real(__VA_ARGS__)), place += probe.count

INLINE void lanes(const Probe& probe, int) {
  const double* table = probe.inputs + 2 * probe.count;
  for (int i = thread_rank() * LANES; i < probe.count; i += BLOCK_THREADS * LANES) {
    Real a = load_lanes(probe.inputs + i), b = load_lanes(probe.inputs + probe.count + i), c = load_lanes(table + i);
    double* place = probe.outputs + i;
    REPORT(double(LANES));
    REPORT(lane_numbers());
    REPORT(moved_up(a, b));
    REPORT(sum_of_lanes(floor(c)));
    REPORT(widened(narrowed(c)));
    REPORT(widened(1.0f / narrowed(c)));
    REPORT(a + b);
    REPORT(a - b);
    REPORT(a * b);
    REPORT(a / b);
    REPORT(-a);
    REPORT(abs(a));
    REPORT(sqrt(a));
    REPORT(floor(a));
    REPORT(rint(a));
    REPORT(frac(a));
    REPORT(fmod(a, b));
    REPORT(min(a, b));
    REPORT(max(a, b));
    REPORT(clamp(a, Real(-1.0), Real(2.0)));
    REPORT(fma(c, c, -(c * c)));
    REPORT(divide(c, Divisor{49.0, 1 / 49.0}));
    REPORT(flag(a < b));
    REPORT(flag(a <= b));
    REPORT(flag(a > b));
    REPORT(flag(a >= b));
    REPORT(flag(a == b));
    REPORT(flag(a != b));
    REPORT(flag(a < b && b < c));
    REPORT(flag(a < b || b < c));
    REPORT(flag((a < b) != (b < c)));
    REPORT(flag(!(a < b)));
    REPORT(flag(is_nan(a)));
    REPORT(flag(Mask(any(a > 20.0))));
    REPORT(flag(Mask(all(a < 20.0))));
    REPORT(select(a < b, Real2{a, b}, Real2{c, a}).y);
    REPORT(from_lanes([&](int lane) { return lane_of(a < b, lane) ? lane_of(c, lane) : 0.0; }));
    REPORT(each_lane(a, [](double x) { return 3 * x; }));
    REPORT(through_integers(floor(c)));
    REPORT(safe_index(floor(a), 9));
    REPORT(gather(table, floor(a), 9));
    REPORT(visited(table, floor(a), 9));
    REPORT(next_two(table, floor(a), 9).x);
    REPORT(next_two(table, floor(a), 9).y);
    Flagged chosen = select_each(a < b, Flagged{a, b < c}, Flagged{c, a < c});
    REPORT(chosen.value);
    REPORT(flag(chosen.mask));
  }
}

}  // namespace isodop

KERNEL(lanes, Probe, 1, lanes)
