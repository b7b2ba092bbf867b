// Pages of heights, cut from a run of them that lie side by side. raster.cuh reads them.
#include "core/block.cuh"
#include "generated/height_pages.cuh"

namespace isodop {

struct HeightRun {
  const double* heights;  // with the pages' apron
  double* const* pages;
  int columns;
  int real_rows[2], real_columns[2];  // the first and the stop of those that lie within the raster
};

constexpr int SIDE = HeightPages::STRIDE;
static_assert(SIDE * SIDE == HeightPages::ELEMENTS, "a page is square");

// Of the lanes of all the block's threads.
INLINE double greatest(const Real& values) {
  double own = lane_of(values, 0), total = -1e300;
  for (int lane = 1; lane < LANES; ++lane) own = max(own, lane_of(values, lane));
  joined_before(own, total, [](double a, double b) { return b > a ? b : a; });
  return total;
}

// Wears the voids away from their edges, along each axis in turn and by ever longer steps. A void's NaN counts the
// passes that it outlasts. A pass only raises counts to its own number, so its threads need not wait for each other.
INLINE void measure_voids(double* page) {
  constexpr int PASSES = 14;
  constexpr unsigned long long VOID = 0x7ff8000000000000ULL;
  unsigned long long* bits = reinterpret_cast<unsigned long long*>(page);
  for (int i = thread_rank(); i < HeightPages::ELEMENTS; i += BLOCK_THREADS)
    if (page[i] != page[i]) bits[i] = VOID;
  KEEP_LOOP for (int pass = 0; pass < PASSES; ++pass) {
    sync_block();
    int step = 1 << pass / 2, rows = pass % 2 ? 0 : step, columns = step - rows, apart = rows * SIDE + columns;
    auto has_lasted = [&](int i) INLINE_LAMBDA { return bits[i] - (VOID + pass) <= 1; };
    for (int row = rows; row < SIDE - rows; ++row)
      for (int i = row * SIDE + columns + thread_rank(); i < (row + 1) * SIDE - columns; i += BLOCK_THREADS)
        if (has_lasted(i) && has_lasted(i - apart) && has_lasted(i + apart)) bits[i] = VOID + pass + 1;
  }
}

INLINE void heights(const HeightRun& run, int block) {
  constexpr double FAR = 1e9;  // metres; where all are void, the lowest is above the highest
  constexpr int PIECES = (SIDE - 2) / LANES + 1;  // of a row, each with its next column. The last may overlap
  int left = block * HeightPages::COLUMNS;
  double* page = run.pages[block];
  Real lowest = FAR, highest = -FAR, column_step = 0.0, row_step = 0.0, voids = 0.0;
  for (int piece = thread_rank(); piece < SIDE * PIECES; piece += BLOCK_THREADS) {
    int row = piece / PIECES, first = min(piece % PIECES * LANES, SIDE - 1 - LANES);
    const double* source = run.heights + row * run.columns + left + first;
    Real pair[2];
    UNROLL for (int i = 0; i < 2; ++i) {
      Real height = load_lanes(source + i), column = lane_numbers() + double(left + first + i);
      if (i == 0 || first == SIDE - 1 - LANES) store_lanes(page + row * SIDE + first + i, height);
      voids = select(is_nan(height), Real(1.0), voids);
      Mask is_real = Mask(row >= run.real_rows[0] && row < run.real_rows[1]) &&
                     column >= double(run.real_columns[0]) && column < double(run.real_columns[1]);
      pair[i] = select(is_real, height, Real(no_value()));  // which `min` and `max` pass over
      lowest = min(lowest, pair[i]), highest = max(highest, pair[i]);
      if (row + 1 < run.real_rows[1]) row_step = max(row_step, abs(load_lanes(source + run.columns + i) - pair[i]));
    }
    column_step = max(column_step, abs(pair[1] - pair[0]));
  }
  double relief[] = {-greatest(-lowest), greatest(highest), greatest(column_step), greatest(row_step)};
  if (thread_rank() == 0)
    UNROLL for (int i = 0; i < 4; ++i) page[HeightPages::ELEMENTS + i] = relief[i];
  if (greatest(voids) > 0) measure_voids(page);
}

}  // namespace isodop

KERNEL(heights, HeightRun, 4, heights)
