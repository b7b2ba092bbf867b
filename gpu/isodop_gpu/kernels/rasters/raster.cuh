// Heights from a DEM or a geoid. rasters/height_pages.py makes the pages, and an absent one reads as level ground.
#pragma once
#include "rasters/cubic.cuh"
#include "rasters/placement.cuh"

namespace isodop {

constexpr int PAGE = HeightPages::ROWS, PAGE_STRIDE = HeightPages::STRIDE;
// Pixels. A grid laid on the raster's own centres misses them by rounding alone, or by the error of a warp.
constexpr double ON_CENTRE = 1e-6, ON_WARPED_CENTRE = 1e-4;

// A height, NaN in a void, and its change from pixel to pixel. Beyond the raster's edge the edge's heights go on.
struct Patch {
  Real height;
  Real2 gradient;
  Real twist;  // the mixed derivative, which is all the curvature of a bilinear cell; NaN for a bicubic one
  Mask off;
};

// Bounds of the interpolated surface within some pages.
struct Relief {
  Real lowest, highest;
  Real2 steps;  // its most change from column to column, and from row to row
};

// The square between four pixel centres that holds a place.
struct Cell {
  const double* corner[LANES];
  Real2 fraction;
  Mask past_columns, past_rows;
};

struct Raster {
  PageTable pages;
  int bicubic;
  double last_column, last_row;
  double period;  // columns in 360 degrees, or 0
  // Bounds of the interpolated surface: heights, and their change from pixel to pixel.
  double lowest, highest, column_step, row_step;
  Placement placement;

  INLINE bool exists() const { return pages.table; }
  INLINE double on_centre() const { return placement.warp ? ON_WARPED_CENTRE : ON_CENTRE; }

  INLINE const double* address_of(unsigned column, unsigned row) const {
    return HeightPages::address_of(pages, column, row);
  }

  INLINE Real2 wrapped(Real2 pixel) const {
    if (period) pixel.x = fma(floor(pixel.x * inverse(period)), Real(-period), pixel.x);
    return pixel;
  }

  // Of the page that holds a pixel or, off the raster, of the nearest.
  INLINE Relief relief_of_page(Real2 pixel) const {
    pixel = wrapped(pixel);
    Real2 page = floor(Real2{safe_index(pixel.x, last_column), safe_index(pixel.y, last_row)} * (1.0 / PAGE));
    Relief relief{};
    for_each_distinct(fma(page.y, Real(pages.across), page.x), 1e9, [&](int at, const Mask& same) INLINE_LAMBDA {
      const double* of = static_cast<const double*>(pages.page(at)) + HeightPages::ELEMENTS;
      double overshoot = bicubic ? CUBIC_OVERSHOOT * (of[2] + of[3]) : 0, steepening = bicubic ? CUBIC_STEEPENING : 1;
      Relief found{of[0] - overshoot, of[1] + overshoot, {of[2] * steepening, of[3] * steepening}};
      relief = select_each(same, found, relief);
    });
    return relief;
  }

  INLINE Cell cell_at(Real2 pixel) const {
    pixel = wrapped(pixel);
    Real2 held{safe_index(pixel.x, last_column), safe_index(pixel.y, last_row)}, whole = floor(held);
    Cell cell;
    cell.fraction = held - whole;
    cell.past_columns = !(abs(pixel.x - held.x) <= on_centre());
    cell.past_rows = !(abs(pixel.y - held.y) <= on_centre());
    // Neighbouring points nearly always share a page, and then one look at the table serves them all.
    unsigned left = unsigned(lane_of(held.x, 0)) / PAGE * PAGE, top = unsigned(lane_of(held.y, 0)) / PAGE * PAGE;
    Real2 in_page{whole.x - double(left), whole.y - double(top)};
    if (LANES > 1 && all(min(in_page.x, in_page.y) >= 0.0 && max(in_page.x, in_page.y) < double(PAGE))) {
      int offsets[LANES];
      store_whole(offsets, fma(in_page.y, Real(PAGE_STRIDE), in_page.x));
      const double* origin = address_of(left, top);
      UNROLL for (int lane = 0; lane < LANES; ++lane) cell.corner[lane] = origin + offsets[lane];
    } else {
      UNROLL for (int lane = 0; lane < LANES; ++lane)
        cell.corner[lane] = address_of(unsigned(lane_of(whole.x, lane)), unsigned(lane_of(whole.y, lane)));
    }
    return cell;
  }

  static INLINE Patch patch_of(const Cell& cell, const Real& height, const Real2& gradient, const Real& twist) {
    return {height, {select(cell.past_columns, Real(0.0), gradient.x), select(cell.past_rows, Real(0.0), gradient.y)},
            twist, cell.past_columns || cell.past_rows};
  }

  INLINE Patch linear_patch(const Real2& pixel) const {
    Cell cell = cell_at(pixel);
    Real first, right, below, last;
    gather_pairs(cell.corner, 0, first, right);
    gather_pairs(cell.corner, PAGE_STRIDE, below, last);
    Real across = right - first, twist = (last - below) - across;
    Real down = fma(twist, cell.fraction.x, below - first);
    return patch_of(cell, fma(down, cell.fraction.y, fma(across, cell.fraction.x, first)),
                    {fma(twist, cell.fraction.y, across), down}, twist);
  }

  // Any interpolation as weights on 4 x 4 pixels. A pixel of weight zero is not among those interpolated.
  OUT_OF_LINE Patch weighted_patch(Real2 pixel) const {
    Cell cell = cell_at(pixel);
    Real weights[2][4], slopes[2][4];
    UNROLL for (int axis = 0; axis < 2; ++axis) {
      const Real& t = cell.fraction[axis];
      if (bicubic) {
        cubic_weights(t, weights[axis], slopes[axis]);
      } else {
        weights[axis][0] = weights[axis][3] = slopes[axis][0] = slopes[axis][3] = 0.0;
        weights[axis][1] = 1.0 - t, weights[axis][2] = t, slopes[axis][1] = -1.0, slopes[axis][2] = 1.0;
      }
    }
    Real height = 0.0, along_row = 0.0, along_column = 0.0;
    UNROLL for (int i = 0; i < 4; ++i) {
      Real heights[4], row = 0.0, row_slope = 0.0;
      gather_pairs(cell.corner, (i - 1) * PAGE_STRIDE - 1, heights[0], heights[1]);
      gather_pairs(cell.corner, (i - 1) * PAGE_STRIDE + 1, heights[2], heights[3]);
      UNROLL for (int j = 0; j < 4; ++j) {
        row = select(weights[0][j] == 0.0, row, fma(weights[0][j], heights[j], row));
        row_slope = fma(slopes[0][j], heights[j], row_slope);
      }
      height = select(weights[1][i] == 0.0, height, fma(weights[1][i], row, height));
      along_row = fma(weights[1][i], row_slope, along_row);
      along_column = fma(slopes[1][i], row, along_column);
    }
    return patch_of(cell, height, {along_row, along_column}, no_value());
  }

  INLINE Patch patch(const Real2& pixel) const { return bicubic ? weighted_patch(pixel) : linear_patch(pixel); }

  // As `patch`, but a pixel's own centre has that pixel's height even beside a void. Its gradient may be NaN.
  INLINE Patch patch_beside_voids(const Real2& pixel) const {
    Patch found = patch(pixel);
    Mask in_void = is_nan(found.height) && !found.off;
    if (!any(in_void)) return found;
    Real2 snapped;
    UNROLL for (int i = 0; i < 2; ++i)
      snapped[i] = select(abs(pixel[i] - rint(pixel[i])) <= on_centre(), rint(pixel[i]), pixel[i]);
    found.height = select(in_void, weighted_patch(snapped).height, found.height);
    return found;
  }

  // How many pixels in every direction are surely void too. A void's NaN has the passes of heights.cu in its low bits.
  INLINE Real void_reach(const Real2& pixel) const {
    Cell cell = cell_at(pixel);
    return from_lanes([&](int lane) INLINE_LAMBDA {
      double height = *cell.corner[lane];
      int passes = height == height ? 0 : int(bit_cast<unsigned long long>(height) & 0xf);
      return double(max((1 << passes / 2) - 2, 0));
    });
  }
};

}  // namespace isodop
