// Real is one double in a GPU thread and several in the CPU's vector registers; Mask is the matching condition.
// Code that branches only with `select`, `any` and `all` is therefore vectorised whatever its shape.
// A lane's value must never depend on the other lanes: a loop that runs while `any` lane is open freezes the rest.
#pragma once
#include "core/platform.cuh"

#if !defined(__CUDACC__) && defined(__AVX2__)
#include <immintrin.h>
#endif

namespace isodop {

template <class T>
INLINE T select(bool condition, T if_true, T if_false) {
  return condition ? if_true : if_false;
}

// Behind `min` and `max`. A CPU has one instruction for each.
template <class T>
INLINE T lesser(const T& a, const T& b) { return select(b < a, b, a); }
template <class T>
INLINE T greater(const T& a, const T& b) { return select(b > a, b, a); }

#ifdef __CUDACC__

constexpr int LANES = 1;
using Real = double;
using Mask = bool;
using Singles = float;

INLINE bool any(Mask mask) { return mask; }
INLINE bool all(Mask mask) { return mask; }
INLINE double lane_of(Real value, int) { return value; }
INLINE bool lane_of(Mask mask, int) { return mask; }
INLINE Real load_lanes(const double* values) { return *values; }
INLINE void store_lanes(double* values, Real value) { *values = value; }
INLINE void store_whole(int* values, Real value) { *values = int(value); }
INLINE Real lane_numbers() { return 0; }
INLINE Real moved_up(Real earlier, Real) { return earlier; }
INLINE double sum_of_lanes(Real value) { return value; }
INLINE Singles load_lanes(const float* values) { return *values; }
INLINE Real widened(Singles value) { return value; }

#else

namespace simd {

#if defined(__AVX512F__)
constexpr int WIDTH = 8;
#elif defined(__AVX2__)
constexpr int WIDTH = 4;
#else
constexpr int WIDTH = 2;
#endif

typedef double Doubles __attribute__((vector_size(8 * WIDTH)));
typedef float Floats __attribute__((vector_size(4 * WIDTH)));
typedef int Ints __attribute__((vector_size(4 * WIDTH)));
using Flags = decltype(Doubles{} < Doubles{});

#if defined(__AVX512F__)
INLINE Doubles broadcast(double x) { return _mm512_set1_pd(x); }
INLINE Doubles fma(Doubles a, Doubles b, Doubles c) { return _mm512_fmadd_pd(a, b, c); }
INLINE Doubles sqrt(Doubles x) { return _mm512_sqrt_pd(x); }
INLINE Doubles floor(Doubles x) { return _mm512_roundscale_pd(x, _MM_FROUND_TO_NEG_INF); }
INLINE Doubles rint(Doubles x) { return _mm512_roundscale_pd(x, _MM_FROUND_TO_NEAREST_INT); }
INLINE Doubles blend(Flags flags, Doubles a, Doubles b) { return Doubles((flags & Flags(a)) | (~flags & Flags(b))); }
INLINE Doubles lesser(Doubles a, Doubles b) { return _mm512_min_pd(b, a); }
INLINE Doubles greater(Doubles a, Doubles b) { return _mm512_max_pd(b, a); }
INLINE Doubles widened(Floats x) { return _mm512_cvtps_pd(x); }
INLINE Doubles moved_up(Doubles earlier, Doubles x) { return Doubles(_mm512_alignr_epi64(__m512i(x), __m512i(earlier), 7)); }
INLINE bool any(Flags flags) { return _mm512_test_epi64_mask(__m512i(flags), __m512i(flags)); }
#elif defined(__AVX2__)
INLINE Doubles broadcast(double x) { return _mm256_set1_pd(x); }
INLINE Doubles fma(Doubles a, Doubles b, Doubles c) { return _mm256_fmadd_pd(a, b, c); }
INLINE Doubles sqrt(Doubles x) { return _mm256_sqrt_pd(x); }
INLINE Doubles floor(Doubles x) { return _mm256_floor_pd(x); }
INLINE Doubles rint(Doubles x) { return _mm256_round_pd(x, _MM_FROUND_TO_NEAREST_INT); }
INLINE Doubles blend(Flags flags, Doubles a, Doubles b) { return _mm256_blendv_pd(b, a, Doubles(flags)); }
INLINE Doubles lesser(Doubles a, Doubles b) { return _mm256_min_pd(b, a); }
INLINE Doubles greater(Doubles a, Doubles b) { return _mm256_max_pd(b, a); }
INLINE Doubles widened(Floats x) { return _mm256_cvtps_pd(x); }
INLINE Doubles moved_up(Doubles earlier, Doubles x) { return _mm256_shuffle_pd(_mm256_permute2f128_pd(earlier, x, 0x21), x, 5); }
INLINE bool any(Flags flags) { return _mm256_movemask_pd(Doubles(flags)); }
#else
INLINE Doubles broadcast(double x) { return Doubles{x, x}; }
INLINE Doubles fma(Doubles a, Doubles b, Doubles c) {
  return Doubles{::fma(a[0], b[0], c[0]), ::fma(a[1], b[1], c[1])};
}
INLINE Doubles sqrt(Doubles x) { return Doubles{::sqrt(x[0]), ::sqrt(x[1])}; }
INLINE Doubles floor(Doubles x) { return Doubles{::floor(x[0]), ::floor(x[1])}; }
INLINE Doubles rint(Doubles x) { return Doubles{::rint(x[0]), ::rint(x[1])}; }
INLINE Doubles blend(Flags flags, Doubles a, Doubles b) { return Doubles((flags & Flags(a)) | (~flags & Flags(b))); }
INLINE Doubles lesser(Doubles a, Doubles b) { return blend(b < a, b, a); }
INLINE Doubles greater(Doubles a, Doubles b) { return blend(b > a, b, a); }
INLINE Doubles widened(Floats x) { return Doubles{x[0], x[1]}; }
INLINE Doubles moved_up(Doubles earlier, Doubles x) { return Doubles{earlier[1], x[0]}; }
INLINE bool any(Flags flags) { return flags[0] | flags[1]; }
#endif

INLINE Doubles abs(Doubles x) { return Doubles(Flags(x) & 0x7fffffffffffffffLL); }

}  // namespace simd

// Two registers, so that the processor has a second chain of operations to work on while the first waits.
constexpr int LANES = 2 * simd::WIDTH;

struct Real {
  simd::Doubles low, high;

  Real() = default;
  INLINE Real(double x) : low(simd::broadcast(x)), high(simd::broadcast(x)) {}
  INLINE Real(simd::Doubles low, simd::Doubles high) : low(low), high(high) {}
};

struct Mask {
  simd::Flags low, high;

  Mask() = default;
  INLINE explicit Mask(bool x) : low(simd::Flags{} - x), high(simd::Flags{} - x) {}
  INLINE Mask(simd::Flags low, simd::Flags high) : low(low), high(high) {}
};

// A float for each lane.
struct Singles {
  simd::Floats low, high;
};

#define LANEWISE(Result, Operand, name, op) \
  INLINE Result name(const Operand& a, const Operand& b) { return {a.low op b.low, a.high op b.high}; }
LANEWISE(Real, Real, operator+, +)
LANEWISE(Real, Real, operator-, -)
LANEWISE(Real, Real, operator*, *)
LANEWISE(Real, Real, operator/, /)
LANEWISE(Mask, Real, operator<, <)
LANEWISE(Mask, Real, operator<=, <=)
LANEWISE(Mask, Real, operator>, >)
LANEWISE(Mask, Real, operator>=, >=)
LANEWISE(Mask, Real, operator==, ==)
LANEWISE(Mask, Real, operator!=, !=)
LANEWISE(Mask, Mask, operator&&, &)
LANEWISE(Mask, Mask, operator||, |)
LANEWISE(Mask, Mask, operator!=, ^)
#undef LANEWISE

INLINE Real operator-(const Real& x) { return {-x.low, -x.high}; }
INLINE Mask operator!(const Mask& x) { return {~x.low, ~x.high}; }
INLINE Real sqrt(const Real& x) { return {simd::sqrt(x.low), simd::sqrt(x.high)}; }
INLINE Real floor(const Real& x) { return {simd::floor(x.low), simd::floor(x.high)}; }
INLINE Real rint(const Real& x) { return {simd::rint(x.low), simd::rint(x.high)}; }
INLINE Real abs(const Real& x) { return {simd::abs(x.low), simd::abs(x.high)}; }
INLINE Real fma(const Real& a, const Real& b, const Real& c) {
  return {simd::fma(a.low, b.low, c.low), simd::fma(a.high, b.high, c.high)};
}
INLINE Real select(const Mask& mask, const Real& if_true, const Real& if_false) {
  return {simd::blend(mask.low, if_true.low, if_false.low), simd::blend(mask.high, if_true.high, if_false.high)};
}

INLINE Real lesser(const Real& a, const Real& b) { return {simd::lesser(a.low, b.low), simd::lesser(a.high, b.high)}; }
INLINE Real greater(const Real& a, const Real& b) { return {simd::greater(a.low, b.low), simd::greater(a.high, b.high)}; }
INLINE Singles operator/(float a, const Singles& b) { return {a / b.low, a / b.high}; }
INLINE Real widened(const Singles& x) { return {simd::widened(x.low), simd::widened(x.high)}; }

// Each lane takes the value of the one before, and the first takes the last of `earlier`.
INLINE Real moved_up(const Real& earlier, const Real& x) {
  return {simd::moved_up(earlier.high, x.low), simd::moved_up(x.low, x.high)};
}

INLINE double sum_of_lanes(const Real& x) {
  simd::Doubles pairs = x.low + x.high;
  double sum = 0;
  UNROLL for (int lane = 0; lane < simd::WIDTH; lane += 2) sum += pairs[lane] + pairs[lane + 1];
  return sum;
}

INLINE bool any(const Mask& mask) { return simd::any(mask.low | mask.high); }
INLINE bool all(const Mask& mask) { return !any(!mask); }
INLINE double lane_of(const Real& value, int lane) {
  return lane < simd::WIDTH ? value.low[lane] : value.high[lane - simd::WIDTH];
}
INLINE bool lane_of(const Mask& mask, int lane) {
  return lane < simd::WIDTH ? mask.low[lane] : mask.high[lane - simd::WIDTH];
}

INLINE Real load_lanes(const double* values) {
  Real value;
  __builtin_memcpy(&value.low, values, sizeof value.low);
  __builtin_memcpy(&value.high, values + simd::WIDTH, sizeof value.high);
  return value;
}

INLINE Singles load_lanes(const float* values) {
  Singles value;
  __builtin_memcpy(&value.low, values, sizeof value.low);
  __builtin_memcpy(&value.high, values + simd::WIDTH, sizeof value.high);
  return value;
}

INLINE void store_lanes(double* values, const Real& value) {
  __builtin_memcpy(values, &value.low, sizeof value.low);
  __builtin_memcpy(values + simd::WIDTH, &value.high, sizeof value.high);
}

// The lanes as integers. They must be whole numbers that fit.
INLINE void store_whole(int* values, const Real& value) {
  simd::Ints low = __builtin_convertvector(value.low, simd::Ints);
  simd::Ints high = __builtin_convertvector(value.high, simd::Ints);
  __builtin_memcpy(values, &low, sizeof low);
  __builtin_memcpy(values + simd::WIDTH, &high, sizeof high);
}

INLINE Real lane_numbers() {
  static constexpr double numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return load_lanes(numbers);
}

#endif

INLINE Mask is_nan(const Real& x) { return x != x; }

// `select` for a struct made of Reals and Masks.
template <class T>
INLINE T select_each(const Mask& mask, const T& if_true, T if_false) {
#ifdef __CUDACC__
  return mask ? if_true : if_false;
#else
  Real* chosen = reinterpret_cast<Real*>(&if_false);
  UNROLL for (unsigned i = 0; i < sizeof(T) / sizeof(Real); ++i)
    chosen[i] = select(mask, reinterpret_cast<const Real*>(&if_true)[i], chosen[i]);
  return if_false;
#endif
}

// A Real from a function of the lane's number.
template <class Function>
INLINE Real from_lanes(Function function) {
#ifdef __CUDACC__
  return function(0);
#else
  simd::Doubles low{}, high{};
  UNROLL for (int lane = 0; lane < simd::WIDTH; ++lane) low[lane] = function(lane);
  UNROLL for (int lane = 0; lane < simd::WIDTH; ++lane) high[lane] = function(simd::WIDTH + lane);
  return {low, high};
#endif
}

// A scalar function applied lane by lane, for what has no vector form.
template <class Function>
INLINE Real each_lane(const Real& x, Function function) {
  double values[LANES];
  store_lanes(values, x);
  for (int lane = 0; lane < LANES; ++lane) values[lane] = function(values[lane]);
  return load_lanes(values);
}

// A whole number in 0..last, whatever `index` holds. NaN must never become an address.
INLINE Real safe_index(const Real& index, double last) {
  return lesser(Real(last), greater(Real(0.0), index));
}

INLINE Real gather(const double* table, const Real& index, double last) {
  int at[LANES];
  store_whole(at, safe_index(index, last));
  return from_lanes([&](int lane) INLINE_LAMBDA { return table[at[lane]]; });
}

// The two doubles that start at each lane's address.
INLINE void gather_pairs(const double* const (&at)[LANES], int offset, Real& first, Real& second) {
#if !defined(__CUDACC__) && defined(__AVX2__)
  double halves[2][LANES];
  UNROLL for (int lane = 0; lane < LANES; lane += 4) {
    __m256d even = _mm256_set_m128d(_mm_loadu_pd(at[lane + 2] + offset), _mm_loadu_pd(at[lane] + offset));
    __m256d odd = _mm256_set_m128d(_mm_loadu_pd(at[lane + 3] + offset), _mm_loadu_pd(at[lane + 1] + offset));
    _mm256_storeu_pd(halves[0] + lane, _mm256_unpacklo_pd(even, odd));
    _mm256_storeu_pd(halves[1] + lane, _mm256_unpackhi_pd(even, odd));
  }
  first = load_lanes(halves[0]);
  second = load_lanes(halves[1]);
#else
  first = from_lanes([&](int lane) INLINE_LAMBDA { return at[lane][offset]; });
  second = from_lanes([&](int lane) INLINE_LAMBDA { return at[lane][offset + 1]; });
#endif
}

// Calls visit(i, lanes holding i) for each distinct index, after making it safe. Neighbouring points nearly always
// share a table row, so this costs one call where gathering the row lane by lane would cost many loads.
template <class Visit>
INLINE void for_each_distinct(const Real& index, double last, Visit visit) {
  Real safe = safe_index(index, last);
  int at[LANES];
  store_whole(at, safe);
  Mask open(true);
  for (int lane = 0; lane < LANES; ++lane) {
    if (!lane_of(open, lane)) continue;
    Mask same = LANES == 1 ? Mask(true) : safe == Real(at[lane]);
    visit(at[lane], same);
    open = open && !same;
    if (!any(open)) break;
  }
}

}  // namespace isodop
