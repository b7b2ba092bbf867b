// One layer of /v1/poly2d/evaluate: polynomial, transform and format in one pass.
#include "channel.cuh"
#include "domain.cuh"
#include "poly2d.cuh"
#include "transform.cuh"

namespace isodop {

struct Evaluation {
  Domain domain;
  Poly2d poly;
  Channel channel;
  Transform transform;
  int blocks_per_row;
};

// A GPU thread takes as many points as fill 16 bytes; the CPU takes enough to keep its multipliers busy.
template <class Word>
constexpr int RUN = LANES == 1 ? 16 / sizeof(Word) : LANES == 8 ? 2 : 4;

// Fills the points begin..end in runs that start on 16-byte boundaries. fill_run(first, values) may be given
// points on either side of the stretch; they are not stored.
template <class Word, bool transformed, class FillRun>
INLINE void write_runs(const Evaluation& job, int begin, int end, FillRun fill_run) {
  constexpr int run_points = RUN<Word> * LANES;
  int lead = (reinterpret_cast<unsigned long long>(job.channel.data) / sizeof(Word) + begin) % (16 / sizeof(Word));
  for (int first = begin - lead + thread_rank() * run_points; first < end; first += BLOCK_THREADS * run_points) {
    Real values[RUN<Word>];
    fill_run(first, values);
    if (transformed) UNROLL for (int i = 0; i < RUN<Word>; ++i) values[i] = apply(job.transform, values[i]);
    store_run<Word>(job.channel, first, begin, end, values);
  }
}

// Whole rows of a grid: y is collapsed once a block, which leaves Horner's rule in x for each point.
template <class Word, bool transformed>
INLINE void evaluate_rows(const Evaluation& job, int block) {
  const Domain& domain = job.domain;
  const Poly2d& poly = job.poly;
  int row = block / job.blocks_per_row, first_column = (block - row * job.blocks_per_row) * domain.block_points;

  SHARED double along_row[MOST_ORDER + 1];
  for (int power = thread_rank(); power <= poly.x_order; power += BLOCK_THREADS)
    along_row[power] = poly.collapsed(power, poly.unit_y(lane_of(coordinate(domain.y, domain.first_row + row), 0)));
  sync_block();

  int row_start = row * domain.columns, stop_column = min(first_column + domain.block_points, domain.columns);
  write_runs<Word, transformed>(
      job, row_start + first_column, row_start + stop_column, [&](int first, Real (&sum)[RUN<Word>]) INLINE_LAMBDA {
        Real u[RUN<Word>], column = lane_numbers() + double(first - row_start);
        coordinates(domain.x, column, u);
        UNROLL for (int i = 0; i < RUN<Word>; ++i) {
          u[i] = poly.unit_x(u[i]);
          sum[i] = along_row[poly.x_order];
        }
        for (int power = poly.x_order - 1; power >= 0; --power) {
          Real coefficient = along_row[power];
          UNROLL for (int i = 0; i < RUN<Word>; ++i) sum[i] = fma(sum[i], u[i], coefficient);
        }
      });
}

OUT_OF_LINE Real evaluate_at(const Evaluation& job, int first) {
  Real2 point = coordinates(job.domain, first);
  return select(is_nan(point.x), point.x, job.poly(point.x, point.y));
}

// Lists of points, and grids too narrow to repay a block a row.
template <class Word>
INLINE void evaluate_points(const Evaluation& job, int block) {
  int begin = block * job.domain.block_points, end = min(begin + job.domain.block_points, job.domain.count);
  write_runs<Word, true>(job, begin, end, [&](int first, Real (&values)[RUN<Word>]) INLINE_LAMBDA {
    UNROLL for (int i = 0; i < RUN<Word>; ++i) values[i] = evaluate_at(job, first + i * LANES);
  });
}

}  // namespace isodop

#define KERNELS_FOR(bits, Word, resident)                                            \
  KERNEL(rows_##bits, Evaluation, resident, evaluate_rows<Word, false>)              \
  KERNEL(transformed_rows_##bits, Evaluation, 6, evaluate_rows<Word, true>)          \
  KERNEL(points_##bits, Evaluation, 6, evaluate_points<Word>)
KERNELS_FOR(8, unsigned char, 4)
KERNELS_FOR(16, unsigned short, 8)
KERNELS_FOR(32, unsigned, 12)
KERNELS_FOR(64, unsigned long long, 16)
