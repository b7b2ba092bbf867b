// Arithmetic on scalars and on vectors of double, float, int, unsigned and Real.
// Kernels are compiled without contraction, so a multiply-add is fused exactly where `fma` is written.
#pragma once
#include "core/lanes.cuh"
#include "core/vector_types.cuh"

namespace isodop {

using Double2 = Vec<double, 2>;
using Double3 = Vec<double, 3>;
using Real2 = Vec<Real, 2>;
using Real3 = Vec<Real, 3>;

INLINE double abs(double x) { return ::fabs(x); }
INLINE float abs(float x) { return ::fabsf(x); }
INLINE int abs(int x) { return x < 0 ? -x : x; }
INLINE unsigned abs(unsigned x) { return x; }

// Integers take the same names, so that one template serves every element type.
#define INTEGER_MATH(T)                             \
  INLINE T fma(T a, T b, T c) { return a * b + c; } \
  INLINE T floor(T x) { return x; }                 \
  INLINE T fmod(T x, T by) { return x % by; }
INTEGER_MATH(int)
INTEGER_MATH(unsigned)
#undef INTEGER_MATH

#ifdef __CUDACC__
using ::rsqrt;
#else
INLINE float rsqrt(float x) { return float(1 / sqrt(double(x))); }
INLINE double rsqrt(double x) { return 1 / sqrt(x); }
INLINE Real rsqrt(const Real& x) { return 1.0 / sqrt(x); }
INLINE Real fmod(const Real& x, const Real& by) {
  return from_lanes([&](int lane) { return fmod(lane_of(x, lane), lane_of(by, lane)); });
}
#endif

// Where either is NaN, `min` and `max` give the first; so `clamp` keeps a NaN.
#define SCALAR_MATH(T)                                                                    \
  INLINE T min(const T& a, const T& b) { return lesser(a, b); }                           \
  INLINE T max(const T& a, const T& b) { return greater(a, b); }                          \
  INLINE T clamp(const T& x, const T& low, const T& high) { return min(max(x, low), high); } \
  INLINE T frac(const T& x) { return x - floor(x); }                                      \
  INLINE T lerp(const T& a, const T& b, const T& t) { return fma(t, b - a, a); }          \
  INLINE T smoothstep(const T& low, const T& high, const T& x) {                          \
    T t = (clamp(x, low, high) - low) / (high - low);                                     \
    return t * t * (T(3) - T(2) * t);                                                     \
  }
SCALAR_MATH(double)
SCALAR_MATH(float)
SCALAR_MATH(int)
SCALAR_MATH(unsigned)
#ifndef __CUDACC__
SCALAR_MATH(Real)
#endif
#undef SCALAR_MATH

#define VECTOR_FUNCTION(signature, component)                              \
  template <class T, int N>                                                \
  INLINE Vec<T, N> signature {                                             \
    return make_vec<T, N>([&](int i) INLINE_LAMBDA { return component; }); \
  }
#define VECTOR const Vec<T, N>&
#define SCALAR const Scalar<T>&

#define VECTOR_OPERATOR(op)                                                      \
  VECTOR_FUNCTION(operator op(VECTOR a, VECTOR b), a[i] op b[i])                 \
  VECTOR_FUNCTION(operator op(VECTOR a, SCALAR b), a[i] op b)                    \
  VECTOR_FUNCTION(operator op(SCALAR a, VECTOR b), a op b[i])                    \
  template <class T, int N, class Other>                                         \
  INLINE Vec<T, N>& operator op##=(Vec<T, N>& a, const Other& b) { return a = a op b; }
VECTOR_OPERATOR(+)
VECTOR_OPERATOR(-)
VECTOR_OPERATOR(*)
VECTOR_OPERATOR(/)

VECTOR_FUNCTION(operator-(VECTOR v), -v[i])
VECTOR_FUNCTION(abs(VECTOR v), abs(v[i]))
VECTOR_FUNCTION(floor(VECTOR v), floor(v[i]))
VECTOR_FUNCTION(frac(VECTOR v), frac(v[i]))
VECTOR_FUNCTION(min(VECTOR a, VECTOR b), min(a[i], b[i]))
VECTOR_FUNCTION(max(VECTOR a, VECTOR b), max(a[i], b[i]))
VECTOR_FUNCTION(fmod(VECTOR v, VECTOR by), fmod(v[i], by[i]))
VECTOR_FUNCTION(fmod(VECTOR v, SCALAR by), fmod(v[i], by))
VECTOR_FUNCTION(fma(VECTOR a, VECTOR b, VECTOR c), fma(a[i], b[i], c[i]))
VECTOR_FUNCTION(fma(VECTOR a, SCALAR b, VECTOR c), fma(a[i], b, c[i]))
VECTOR_FUNCTION(clamp(VECTOR v, VECTOR low, VECTOR high), clamp(v[i], low[i], high[i]))
VECTOR_FUNCTION(clamp(VECTOR v, SCALAR low, SCALAR high), clamp(v[i], low, high))
VECTOR_FUNCTION(lerp(VECTOR a, VECTOR b, SCALAR t), lerp(a[i], b[i], t))
VECTOR_FUNCTION(smoothstep(VECTOR low, VECTOR high, VECTOR v), smoothstep(low[i], high[i], v[i]))
VECTOR_FUNCTION(select(const Mask& mask, VECTOR if_true, VECTOR if_false), select(mask, if_true[i], if_false[i]))

template <class T, int N>
INLINE T dot(VECTOR a, VECTOR b) {
  T sum = a[0] * b[0];
  UNROLL for (int i = 1; i < N; ++i) sum = fma(a[i], b[i], sum);
  return sum;
}

template <class T>
INLINE Vec<T, 3> cross(const Vec<T, 3>& a, const Vec<T, 3>& b) {
  return {fma(a.y, b.z, -(a.z * b.y)), fma(a.z, b.x, -(a.x * b.z)), fma(a.x, b.y, -(a.y * b.x))};
}

// The type of a length: an integer vector's is a double.
template <class T>
struct Fractional {
  using type = T;
};
template <>
struct Fractional<int> : Fractional<double> {};
template <>
struct Fractional<unsigned> : Fractional<double> {};

template <class T, int N, class F = typename Fractional<T>::type>
INLINE F length(VECTOR v) {
  Vec<F, N> wide = convert<F>(v);
  return sqrt(dot(wide, wide));
}

template <class T, int N, class F = typename Fractional<T>::type>
INLINE Vec<F, N> normalize(VECTOR v) {
  Vec<F, N> wide = convert<F>(v);
  return wide * rsqrt(dot(wide, wide));
}

// `incident` mirrored in the plane whose unit normal is `normal`.
template <class T, int N>
INLINE Vec<T, N> reflect(VECTOR incident, VECTOR normal) {
  return fma(normal, -(T(2) * dot(normal, incident)), incident);
}

#undef VECTOR_OPERATOR
#undef VECTOR_FUNCTION
#undef VECTOR
#undef SCALAR

// A divisor with its reciprocal, so that a quotient costs three multiplications.
struct Divisor {
  double value, reciprocal;
};

// Markstein's correction makes this the rounded quotient, where the bare product would give 49 / 49 < 1.
template <class T>
INLINE T divide(const T& x, const Divisor& by) {
  T estimate = x * by.reciprocal;
  return fma(fma(estimate, T(-by.value), x), T(by.reciprocal), estimate);
}

}  // namespace isodop
