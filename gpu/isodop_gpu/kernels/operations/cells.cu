// From pages of pixels to a result's cells or points. It knows no sensor: geo2rdr has placed the cells already.
#include "core/domain.cuh"
#include "core/elementary.cuh"
#include "core/status.cuh"
#include "imaging/cells.cuh"
#include "imaging/elements.cuh"
#include "rasters/cubic.cuh"

namespace isodop {

struct Claiming {
  Cells cells;
  double* depths;    // the deepest so far, over a larger rectangle; 0 for none
  int first, pitch;  // of the cells within that
};

// A place that several images hold comes from the one in whose valid pixels it lies deepest, and of equals the first.
INLINE void claim(const Claiming& job, int block) {
  const Cells& cells = job.cells;
  for_cells(cells, block, [&](const CellLanes& lanes) INLINE_LAMBDA {
    for (int lane = 0; lane < lanes.count; ++lane) {
      Double2 at = cells.centre(lanes.cell(lane));
      double depth = min(min(at.x - cells.valid_low[0], cells.valid_high[0] - at.x) * cells.grid.looks[0],
                         min(at.y - cells.valid_low[1], cells.valid_high[1] - at.y) * cells.grid.looks[1]);
      double& deepest = job.depths[job.first + lanes.row * job.pitch + lanes.column + lane];
      if ((cells.claimed[lanes.cell(lane)] = depth > deepest)) deepest = depth;
    }
  });
}

struct Copying {
  Cells cells;
  const double* values;  // or null, for no value
  int is_unclaimed_status, is_complex;
  Channel channel;
};

// A layer that geometry has computed, into its format.
INLINE void copy(const Copying& job, int block) {
  for_cells(job.cells, block, [&](const CellLanes& lanes) INLINE_LAMBDA {
    Real value = job.values ? lanes.of(job.values) : Real(no_value());
    // Only the ground's own faults hold for every image.
    if (job.is_unclaimed_status)
      value = select(value == NO_POINT || value == OFF_DEM || value == IN_VOID, value, Real(IN_NO_IMAGE));
    if (job.is_complex) lanes.store(job.channel, Real2{value, value});
    else lanes.store(job.channel, value);
  });
}

struct Placing {
  Cells cells;  // one row
  Domain domain;
  double first_line;
  double *sample, *line;
};

// Where the domain's own x and y are pixels.
INLINE void place(const Placing& job, int block) {
  for_cells(job.cells, block, [&](const CellLanes& lanes) INLINE_LAMBDA {
    Real2 pixel = coordinates(job.domain, lanes.column);
    for (int lane = 0; lane < lanes.count; ++lane) {
      job.sample[lanes.cell(lane)] = lane_of(pixel.x, lane);
      job.line[lanes.cell(lane)] = lane_of(pixel.y, lane) + job.first_line;
    }
  });
}

struct Levelling {
  Cells cells;
  const double *local_incidence, *projection_angle;
  Channel channel;
};

// gamma_area where the ground is level, and so needs no profile.
INLINE void level_area(const Levelling& job, int block) {
  for_cells(job.cells, block, [&](const CellLanes& lanes) INLINE_LAMBDA {
    Real facing = direction_deg(lanes.of(job.local_incidence)).x, tilt = direction_deg(lanes.of(job.projection_angle)).x;
    lanes.store(job.channel, max(facing, Real(0.0)) / abs(tilt));
  });
}

struct Averaging {
  Cells cells;
  PageTable areas, ground_areas;  // in lines and bins; either may be absent
  PageTable powers[MOST_POLARIZATIONS];
  int range_is_line;
  int in_decibels;
  const double* incidence;
  Output outputs[MOST_POLARIZATIONS];  // the first also has the layers that all share
};

// Sums over a cell's pixels, each weighted by its share.
template <class T>
struct Sums {
  T pixels, area;
  T lit_pixels, gamma_to_sigma;
  T bright_pixels;  // those whose gamma_area is over the floor
  T power[MOST_POLARIZATIONS], flattened[MOST_POLARIZATIONS];
};

// Of the pixels that `cover_in_lanes` visits. They lie in one page, which is a whole number of lanes wide and high.
INLINE Singles pixels_at(const PageTable& pages, int column, int row, bool is_transposed) {
  static_assert(FloatPages::ROWS % LANES == 0 && FloatPages::COLUMNS % LANES == 0, "lanes would straddle two pages");
  if (!is_transposed) {
    constexpr int AHEAD = 48;  // pixels to some later cell, on either side
    const float* first = FloatPages::address_of(pages, column, row);
    prefetch(first + AHEAD), prefetch(first - AHEAD);
    return load_lanes(first);
  }
  const float* first = FloatPages::address_of(pages, row, column);
  float values[LANES];
  UNROLL for (int lane = 0; lane < LANES; ++lane) values[lane] = first[lane * FloatPages::STRIDE];
  return load_lanes(values);
}

template <int POLARIZATIONS>
INLINE Sums<double> sums_within(const Averaging& job, const Outline& outline) {
  Double2 low = outline.low(), high = outline.high();
  auto in_range_order = [&](const Double2& at) INLINE_LAMBDA { return job.range_is_line ? Double2{at.y, at.x} : at; };
  bool present = FloatPages::has_all(job.areas, in_range_order(low), in_range_order(high));
  present &= FloatPages::has_all(job.ground_areas, in_range_order(low), in_range_order(high));
  UNROLL for (int i = 0; i < POLARIZATIONS; ++i) present &= FloatPages::has_all(job.powers[i], low, high);
  if (!present) return {};

  Sums<Real> sums{};
  outline.cover_in_lanes([&](int column, int row, const Real& shares, const Mask& inside) INLINE_LAMBDA {
    auto where = [](const Mask& mask, const Real& value) INLINE_LAMBDA { return select(mask, value, Real(0.0)); };
    Real share = where(inside, shares), flattening = 0.0;
    sums.pixels = sums.pixels + share;
    if (job.areas.table) {
      Singles stored = pixels_at(job.areas, column, row, job.range_is_line);
      Real area = where(inside, widened(stored));
      Mask is_bright = area >= LEAST_AREA;
      sums.area = fma(share, area, sums.area);
      sums.bright_pixels = sums.bright_pixels + where(is_bright, share);
      flattening = where(is_bright, share * widened(1.0f / stored));
      if (job.ground_areas.table) {
        Singles ground = pixels_at(job.ground_areas, column, row, job.range_is_line);
        Mask is_lit = inside && !(widened(ground) < LEAST_AREA);
        sums.lit_pixels = sums.lit_pixels + where(is_lit, share);
        sums.gamma_to_sigma = sums.gamma_to_sigma + where(is_lit, share * area / widened(ground));
      }
    }
    UNROLL for (int i = 0; i < POLARIZATIONS; ++i) {
      Real power = where(inside, widened(pixels_at(job.powers[i], column, row, false)));
      sums.power[i] = fma(share, power, sums.power[i]);
      sums.flattened[i] = fma(flattening, power, sums.flattened[i]);
    }
  });
  Sums<double> whole{sum_of_lanes(sums.pixels), sum_of_lanes(sums.area), sum_of_lanes(sums.lit_pixels),
                     sum_of_lanes(sums.gamma_to_sigma), sum_of_lanes(sums.bright_pixels)};
  UNROLL for (int i = 0; i < POLARIZATIONS; ++i)
    whole.power[i] = sum_of_lanes(sums.power[i]), whole.flattened[i] = sum_of_lanes(sums.flattened[i]);
  return whole;
}

// A mean under the noise is 0, which has no logarithm.
INLINE Real backscatter(const Averaging& job, const Real& mean) {
  Real linear = max(mean, Real(0.0));
  return job.in_decibels ? each_lane(linear, [](double power) { return 10 * log10(power); }) : linear;
}

template <int POLARIZATIONS>
INLINE void means(const Averaging& job, int block) {
  const Cells& cells = job.cells;
  for_cells(cells, block, [&](const CellLanes& lanes) INLINE_LAMBDA {
    Sums<double> sums[LANES] = {};
    KEEP_LOOP for (int lane = 0; lane < LANES; ++lane) {
      Outline outline;
      if (lanes.is_claimed(lane) && cells.outline_of(lanes.row, lanes.column + lane, outline))
        sums[lane] = sums_within<POLARIZATIONS>(job, outline);
    }
#define SUM(member) from_lanes([&](int lane) INLINE_LAMBDA { return sums[lane].member; })
    Real pixels = select(SUM(pixels) > 0.0, SUM(pixels), Real(no_value())), area = SUM(area) / pixels;
    UNROLL for (int i = 0; i < (POLARIZATIONS ? POLARIZATIONS : 1); ++i) {
      CellSink sink{job.outputs[i], lanes};
      IN_STAGE(cell) {
        PUT(gamma_area, area);
        PUT(gamma_to_sigma, SUM(gamma_to_sigma) / SUM(lit_pixels));
        PUT(looks, pixels * (cells.grid.looks[0] * cells.grid.looks[1]));
      }
      IN_STAGE(backscatter) {
        Real beta0 = SUM(power[i]) / pixels;
        Real2 incidence = job.incidence ? direction_deg(lanes.of(job.incidence)) : Real2{};
        PUT(beta0, backscatter(job, beta0));
        PUT(sigma0, backscatter(job, beta0 * incidence.y));
        PUT(gamma0, backscatter(job, beta0 * incidence.y / incidence.x));
        PUT(gamma0_rtc, backscatter(job, select(area >= LEAST_AREA, SUM(flattened[i]) / SUM(bright_pixels), Real(no_value()))));
      }
    }
#undef SUM
  });
}

struct Resampling {
  Cells cells;
  PageTable pixels;
  Coding coding;
  Method method;
  Channel channel;
};

// Past the border of the valid pixels, the border's own go on.
OUT_OF_LINE double value_of(const Resampling& job, int column, int row) {
  const Cells& cells = job.cells;
  column = clamp(column, int(cells.valid_low[0]), int(cells.valid_high[0]) - 1);
  row = clamp(row, int(cells.valid_low[1]), int(cells.valid_high[1]) - 1);
  double value = 0;
  job.coding.typed(FloatPages::page_of(job.pixels, column, row), [&](auto page) INLINE_LAMBDA {
    value = job.coding.decoded(page[FloatPages::offset_of(column, row)]).x;
  });
  return value;
}

INLINE double resampled(const Resampling& job, int row, int column) {
  Cells cells = job.cells;
  Double2 at = cells.centre(row * cells.columns + column);
  if (job.method == Method::nearest || job.method == Method::bicubic) {
    if (!cells.holds(at, at)) return no_value();
    if (job.method == Method::nearest) return value_of(job, int(at.x), int(at.y));
    at = cells.inside_border(at) - 0.5;
    Real across[4], down[4], slopes[4];
    cubic_weights(frac(at.x), across, slopes), cubic_weights(frac(at.y), down, slopes);
    double sum = 0;
    for (int i = 0; i < 16; ++i)
      if (double weight = lane_of(down[i / 4], 0) * lane_of(across[i % 4], 0))
        sum = fma(weight, value_of(job, int(at.x) + i % 4 - 1, int(at.y) + i / 4 - 1), sum);
    return sum;
  }
  if (job.method == Method::bilinear) cells.corner_sample = nullptr;
  Outline outline;
  if (!cells.outline_of(row, column, outline)) return no_value();
  double sum = 0, pixels = 0;
  outline.cover([&](int x, int y, double share) INLINE_LAMBDA { sum = fma(share, value_of(job, x, y), sum), pixels += share; });
  return sum / pixels;
}

INLINE void values(const Resampling& job, int block) {
  for_cells(job.cells, block, [&](const CellLanes& lanes) INLINE_LAMBDA {
    double found[LANES];
    KEEP_LOOP for (int lane = 0; lane < LANES; ++lane)
      found[lane] = lanes.is_claimed(lane) ? resampled(job, lanes.row, lanes.column + lane) : no_value();
    lanes.store(job.channel, load_lanes(found));
  });
}

}  // namespace isodop

KERNEL(claim, Claiming, 8, claim)
KERNEL(copy, Copying, 8, copy)
KERNEL(place, Placing, 8, place)
KERNEL(level_area, Levelling, 8, level_area)
KERNEL(means_0, Averaging, 4, means<0>)
KERNEL(means_1, Averaging, 4, means<1>)
KERNEL(means_2, Averaging, 4, means<2>)
KERNEL(means_3, Averaging, 3, means<3>)
KERNEL(means_4, Averaging, 3, means<4>)
KERNEL(values, Resampling, 4, values)
