// Steps applied in order to a polynomial's value. No value stays no value.
#pragma once
#include "scalar_math.cuh"

namespace isodop {

constexpr int MOST_STEPS = 16;

enum class Op {
  scale, add, abs, floor, frac, fmod, wrap, clamp, smoothstep,
  sqrt, rsqrt, pow, exp, exp10, log, log2, log10, sin, cos, tan, erfinv, bessel_j, bessel_y,
};

struct Step {
  Op op;
  int choice;  // a rounding, or a Bessel order
  double first, second;
};

struct Transform {
  int count;
  int fast;
  Step steps[MOST_STEPS];
};

OUT_OF_LINE double precise_function(const Step& step, double x) {
  switch (step.op) {
    case Op::sqrt: return sqrt_rounded(x, Rounding(step.choice));
    case Op::rsqrt: return rsqrt(x);
    case Op::pow: return x == x ? pow(x, step.first) : x;  // pow(NaN, 0) is 1
    case Op::exp: return exp(x);
    case Op::exp10: return exp10(x);
    case Op::log: return log(x);
    case Op::log2: return log2(x);
    case Op::log10: return log10(x);
    case Op::sin: return sin(x);
    case Op::cos: return cos(x);
    case Op::tan: return tan(x);
    case Op::erfinv: return erfinv(x);
    case Op::bessel_j: return bessel_j(step.choice, x);
    default: return bessel_y(step.choice, x);
  }
}

INLINE float single_function(const Step& step, double x) {
  switch (step.op) {
    case Op::sqrt: return fast::sqrt_rounded(x, Rounding(step.choice));
    case Op::rsqrt: return rsqrt(float(x));
    // Below zero the sign depends on whether the exponent is whole and odd, which a float may not tell.
    case Op::pow: return x > 0 ? fast::pow(float(x), float(step.first)) : float(no_value());
    case Op::exp: return fast::exp(float(x));
    case Op::exp10: return fast::exp10(float(x));
    case Op::log: return fast::log(float(x));
    case Op::log2: return fast::log2(float(x));
    case Op::log10: return fast::log10(float(x));
    case Op::sin: return fast::sin(float(wrap_phase(x)));
    case Op::cos: return fast::cos(float(wrap_phase(x)));
    case Op::tan: return fast::tan(float(wrap_phase(x)));
    case Op::erfinv: return erfinv(float(x));
    case Op::bessel_j: return bessel_j(step.choice, float(x));
    default: return bessel_y(step.choice, float(x));
  }
}

INLINE bool suits_float(float x) { return abs(x) >= 0x1p-126f && abs(x) <= 0x1p127f; }

// What a float cannot hold is done precisely: fast math costs digits, and never the value itself.
INLINE double fast_function(const Step& step, double x) {
  float result = single_function(step, x);
  return suits_float(float(x)) && suits_float(result) ? result : precise_function(step, x);
}

INLINE Real apply(const Step& step, bool fast, const Real& x) {
  switch (step.op) {
    case Op::scale: return x * step.first;
    case Op::add: return x + step.first;
    case Op::abs: return abs(x);
    case Op::floor: return floor(x);
    case Op::frac: return frac(x);
    case Op::fmod: return fmod(x, Real(step.first));
    case Op::wrap: return wrap_phase(x);
    case Op::clamp: return clamp(x, Real(step.first), Real(step.second));
    case Op::smoothstep: return smoothstep(Real(step.first), Real(step.second), x);
    default: return each_lane(x, [&](double v) { return fast ? fast_function(step, v) : precise_function(step, v); });
  }
}

OUT_OF_LINE Real apply(const Transform& transform, Real x) {
  for (int i = 0; i < transform.count; ++i) x = apply(transform.steps[i], transform.fast, x);
  return x;
}

}  // namespace isodop
