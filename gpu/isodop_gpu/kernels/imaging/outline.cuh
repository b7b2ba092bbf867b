// A cell's outline in an image, and the exact share of each pixel that lies inside it.
#pragma once
#include "core/vector_math.cuh"

namespace isodop {

// A share that is only the rounding of an edge that runs along the pixel's border.
constexpr double NO_SHARE = 1e-7;

INLINE double turn_of(const Double2& a, const Double2& b, const Double2& c) {
  return fma(b.x - a.x, c.y - a.y, -((b.y - a.y) * (c.x - a.x)));
}

struct Outline {
  Double2 corners[4];  // in order around it, in a LookGrid's indices

  INLINE Double2 low() const { return min(min(corners[0], corners[1]), min(corners[2], corners[3])); }
  INLINE Double2 high() const { return max(max(corners[0], corners[1]), max(corners[2], corners[3])); }
  INLINE bool is_known() const {
    Double2 sum = corners[0] + corners[1] + corners[2] + corners[3];
    return sum.x == sum.x && sum.y == sum.y;
  }

  // visit(column, row, shares, inside) for LANES pixels of a row, from a multiple of LANES on. It must not cross itself.
  // By Green's theorem, a row's area to the left of x is the integral of min(x, the edges' x) along the edges.
  template <class Visit>
  INLINE void cover_simply(Visit visit) const {
    double sense = turn_of(corners[0], corners[1], corners[2]) + turn_of(corners[0], corners[2], corners[3]) < 0 ? -1 : 1;
    double runs[4], bows[4];
    UNROLL for (int i = 0; i < 4; ++i) {
      Double2 edge = corners[(i + 1) % 4] - corners[i];
      runs[i] = edge.y == 0 ? 0 : edge.x / edge.y;
      bows[i] = edge.y * sense / fma(abs(edge.x), 2.0, 1e-30);
    }
    Double2 least = low(), most = high();
    double least_share = NO_SHARE * min(most.y - least.y, 1.0);
    for (int first_row = int(least.y); first_row < most.y; first_row += LANES) {
      // Where the edges cross some rows, a row to a lane.
      double left[4][LANES], right[4][LANES], rise[4][LANES];
      Real rows = lane_numbers() + double(first_row), from = most.x, to = least.x;
      UNROLL for (int i = 0; i < 4; ++i) {
        const Double2 &start = corners[i], &stop = corners[(i + 1) % 4];
        Real top = clamp(Real(start.y), rows, rows + 1.0), bottom = clamp(Real(stop.y), rows, rows + 1.0);
        Real a = clamp(fma(top - start.y, Real(runs[i]), Real(start.x)), Real(least.x), Real(most.x));
        Real b = clamp(fma(bottom - start.y, Real(runs[i]), Real(start.x)), Real(least.x), Real(most.x));
        store_lanes(left[i], min(a, b)), store_lanes(right[i], max(a, b)), store_lanes(rise[i], (bottom - top) * sense);
        from = select(top == bottom, from, min(from, min(a, b))), to = select(top == bottom, to, max(to, max(a, b)));
      }
      int firsts[LANES], stops[LANES];
      store_whole(firsts, from), store_whole(stops, -floor(-to));

      KEEP_LOOP for (int row = 0; row < LANES && first_row + row < most.y; ++row) {
        double origin = firsts[row];
        Real before = 0.0;
        for (int column = firsts[row] & -LANES; column < stops[row]; column += LANES) {
          Real x = lane_numbers() + double(column + 1), parts[4];
          UNROLL for (int i = 0; i < 4; ++i) {
            Real nearest = min(x, Real(right[i][row])), past = max(nearest - left[i][row], Real(0.0));
            parts[i] = fma(nearest - origin, Real(rise[i][row]), -(past * past * bows[i]));
          }
          Real area = (parts[0] + parts[2]) + (parts[1] + parts[3]), shares = area - moved_up(before, area);
          Mask inside = shares > least_share;
          if (LANES > 1 || any(inside)) visit(column, first_row + row, shares, inside);
          before = area;
        }
      }
    }
  }

  // Where ground starts to lay over, an outline folds into a bow tie. Both of its triangles count as positive.
  template <class Visit>
  INLINE void cover_in_lanes(Visit visit) const {
    Outline parts[2] = {*this, *this};
    int count = 1;
    UNROLL for (int i = 0; i < 2; ++i) {
      const Double2 &a = corners[i], &b = corners[i + 1], &c = corners[i + 2], &d = corners[(i + 3) % 4];
      double of_a = turn_of(c, d, a), of_b = turn_of(c, d, b);
      if (of_a * of_b < 0 && turn_of(a, b, c) * turn_of(a, b, d) < 0) {
        Double2 crossing = clamp(lerp(a, b, of_a / (of_a - of_b)), low(), high());
        parts[0] = {{crossing, b, c, crossing}}, parts[1] = {{crossing, d, a, crossing}}, count = 2;
      }
    }
    KEEP_LOOP for (int part = 0; part < count; ++part) (part ? parts[1] : parts[0]).cover_simply(visit);
  }

  // visit(column, row, share)
  template <class Visit>
  INLINE void cover(Visit visit) const {
    cover_in_lanes([&](int column, int row, const Real& shares, const Mask& inside) INLINE_LAMBDA {
      double each[LANES];
      store_lanes(each, select(inside, shares, Real(0.0)));
      KEEP_LOOP for (int lane = 0; lane < LANES; ++lane)
        if (LANES == 1 || each[lane] > 0) visit(column + lane, row, each[lane]);
    });
  }
};

}  // namespace isodop
