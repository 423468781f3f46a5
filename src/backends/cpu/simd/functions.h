// Elementary functions of float32 vectors. Unless one says otherwise, it is accurate to a few units in the last place,
// even for denormal results.
#pragma once

#include <array>
#include <cmath>
#include <numbers>

#include "backends/cpu/simd/pack.h"
#include "graph/ops.h"

namespace tensorlane::cpu::simd {

// The coefficient of the highest power comes first. The loop keeps the vectors interleaved, where the linker would
// reorder straight-line code.
template <float kFirst, float... kRest>
[[gnu::always_inline]] inline Pack polynomial(const Pack& x) {
  static constexpr std::array kFactors{kRest...};
  Pack sum = constant<kFirst>();
  ROLLED for (const float& factor : kFactors) {
    const Vector term = wasm_v128_load32_splat(&factor);
    sum = each([=](Vector so_far, Vector argument) { return multiply_add(so_far, argument, term); }, sum, x);
  }
  return sum;
}

// Computes e^(x + fine), where `fine` is small and holds digits that x has no room for.
[[gnu::always_inline]] inline Pack exponential(const Pack& x, const Pack& fine) {
  constexpr float kVanishes = -104;
  // Adding this rounds a small number, and leaves it in the low bits as an integer. 254 is twice the exponent's bias.
  constexpr float kRounder = 0x1.8p23F + 254;
  const Pack bounded = each(clamp, x, constant<kVanishes>(), constant<89.F>());
  const Pack shifted = each(multiply_add, bounded, constant<std::numbers::log2e_v<float>>(), constant<kRounder>());
  const Pack n = each(wasm_f32x4_sub, shifted, constant<kRounder>());
  // The first part of ln 2 is short enough for its product to be exact.
  const Pack r = each(wasm_f32x4_add, each(multiply_add, n, constant<-0x1.62E4p-1F>(), bounded),
                      each(multiply_add, n, constant<-0x1.7F7D1Cp-20F>(), fine));
  const Pack power = polynomial<0.0013752895F, 0.00836615757F, 0.0416692111F, 0.166665425F, 0.49999991F, 1.F, 1.F>(r);
  // 2^n is applied as two factors, so that results can be denormal. A result that vanishes is multiplied by 0, which is
  // much quicker than multiplying by a denormal.
  const auto scale = [](Vector value, Vector bits, Vector argument, Vector least) {
    const Vector first = wasm_i32x4_shl(wasm_i32x4_shr(bits, 1), 23);
    const Vector second = wasm_i32x4_sub(wasm_i32x4_shl(bits, 23), first);
    return wasm_f32x4_mul(wasm_f32x4_mul(value, first), wasm_v128_andnot(second, wasm_f32x4_le(argument, least)));
  };
  return each(scale, power, shifted, bounded, constant<kVanishes>());
}

[[gnu::always_inline]] inline Pack exponential(const Pack& x) { return exponential(x, {}); }

// Adding this rounds a small number n, and leaves it in the low bits with the bias of an exponent.
inline constexpr float kBiasedRounder = 0x1.8p23F + 127;

// Gives 2^n for such a sum.
[[gnu::always_inline]] inline Pack power_of_two(const Pack& shifted) {
  return each([](Vector bits) { return wasm_i32x4_shl(bits, 23); }, shifted);
}

// Computes e^x where x is not positive. It is quicker, since a result too small for a normal float32 is 0.
[[gnu::always_inline]] inline Pack decay(const Pack& x) {
  const Pack shifted = each(multiply_add, x, constant<std::numbers::log2e_v<float>>(), constant<kBiasedRounder>());
  const Pack n = each(wasm_f32x4_sub, shifted, constant<kBiasedRounder>());
  const Pack r =
      each(multiply_add, n, constant<-0x1.7F7D1Cp-20F>(), each(multiply_add, n, constant<-0x1.62E4p-1F>(), x));
  const Pack power = power_of_two(shifted);
  const Pack slope = polynomial<0.00829030853F, 0.0418979675F, 0.166676372F, 0.499991506F, 0.999999702F>(r);
  return each(wasm_v128_andnot, each(multiply_add, each(wasm_f32x4_mul, power, r), slope, power),
              each(wasm_f32x4_lt, x, constant<-87.3365F>()));
}

// Computes e^x - 1 where x is from -20 to 0. With x = n ln 2 + r it is 2^n (e^r - 1) + (2^n - 1), which keeps its
// digits near 0.
[[gnu::always_inline]] inline Pack decay_less_one(const Pack& x) {
  const Pack shifted = each(multiply_add, x, constant<std::numbers::log2e_v<float>>(), constant<kBiasedRounder>());
  const Pack n = each(wasm_f32x4_sub, shifted, constant<kBiasedRounder>());
  const Pack r = each(multiply_add, n, constant<-std::numbers::ln2_v<float>>(), x);
  const Pack slope = polynomial<0.0013752895F, 0.00836615757F, 0.0416692111F, 0.166665425F, 0.49999991F, 1.F>(r);
  const Pack power = power_of_two(shifted);
  return each(multiply_add, power, each(wasm_f32x4_mul, r, slope), each(wasm_f32x4_sub, power, constant<1.F>()));
}

// With x = 2^n m, where m is within a factor of the root of 2 from 1, this is n ln 2 + 2 artanh((m - 1) / (m + 1)).
[[gnu::always_inline]] inline Pack natural_log(const Pack& x) {
  const Pack is_denormal = each(wasm_f32x4_lt, x, constant<0x1p-126F>());
  const Pack normal = each(wasm_f32x4_mul, x, each(choose, is_denormal, constant<0x1p23F>(), constant<1.F>()));
  const Pack exponent = each([](Vector bits, Vector least) { return wasm_i32x4_shr(wasm_i32x4_sub(bits, least), 23); },
                             normal, constant<std::numbers::sqrt2_v<float> / 2>());
  const Pack m = each(wasm_i32x4_sub, normal, power_of_two(exponent));
  const Pack n = each(wasm_f32x4_sub, each(wasm_f32x4_convert_i32x4, exponent),
                      each(wasm_v128_and, is_denormal, constant<23.F>()));
  const Pack s =
      each(wasm_f32x4_div, each(wasm_f32x4_sub, m, constant<1.F>()), each(wasm_f32x4_add, m, constant<1.F>()));
  const Pack slope = polynomial<2.F / 9, 2.F / 7, 2.F / 5, 2.F / 3, 2.F>(each(wasm_f32x4_mul, s, s));
  const Pack result = each(multiply_add, n, constant<std::numbers::ln2_v<float>>(), each(wasm_f32x4_mul, s, slope));
  // Infinity and NaN are their own logarithms. A mask of all the bits is a NaN.
  const auto finish = [](Vector argument, Vector usual, Vector infinity) {
    const Vector kept = choose(wasm_f32x4_lt(argument, infinity), usual, argument);
    return choose(wasm_f32x4_eq(argument, Vector{}), wasm_f32x4_neg(infinity),
                  wasm_v128_or(kept, wasm_f32x4_lt(argument, Vector{})));
  };
  return each(finish, x, result, constant<INFINITY>());
}

[[gnu::always_inline]] inline Pack elu(const Pack& x, float alpha) {
  const auto finish = [factor = wasm_f32x4_splat(alpha)](Vector argument, Vector below) {
    return wasm_f32x4_add(wasm_f32x4_pmax(argument, Vector{}), wasm_f32x4_mul(below, factor));
  };
  return each(finish, x, decay_less_one(each(clamp, x, constant<-20.F>(), Pack{})));
}

[[gnu::always_inline]] inline Pack hyperbolic_tangent(const Pack& x) {
  const Pack twice = each(wasm_v128_or, each(wasm_f32x4_add, x, x), constant<-0.F>());
  const Pack gap = decay_less_one(each(wasm_f32x4_pmax, twice, constant<-20.F>()));
  const Pack size = each(wasm_f32x4_div, gap, each(wasm_f32x4_add, gap, constant<2.F>()));
  return each(wasm_v128_bitselect, x, size, constant<-0.F>());
}

template <Denormals kDenormals>
[[gnu::always_inline]] inline Pack sigmoid(const Pack& x) {
  const auto share = [](Vector argument, Vector tail, Vector one) {
    return wasm_f32x4_div(choose(wasm_i32x4_shr(argument, 31), tail, one), wasm_f32x4_add(one, tail));
  };
  const Pack negative = each(wasm_v128_or, x, constant<-0.F>());
  return each(share, x, kDenormals == Denormals::kExact ? exponential(negative) : decay(negative), constant<1.F>());
}

[[gnu::always_inline]] inline Pack hard_swish(const Pack& x) {
  const Pack gate = each(multiply_add, x, constant<1.F / 6>(), constant<0.5F>());
  return each(wasm_f32x4_mul, x, each(clamp, gate, Pack{}, constant<1.F>()));
}

[[gnu::always_inline]] inline Pack leaky_relu(const Pack& x, float alpha) {
  return each([slope = wasm_f32x4_splat(alpha)](
                  Vector v) { return choose(wasm_i32x4_shr(v, 31), wasm_f32x4_mul(v, slope), v); },
              x);
}

// The normal distribution's tail is its density times a smooth function, to which a polynomial in t is fitted.
template <float kScale, float... kFactors>
[[gnu::always_inline]] inline Pack fitted_gelu(const Pack& x, const Pack& size) {
  const Pack t = each(wasm_f32x4_div, constant<1.F>(), each(multiply_add, size, constant<kScale>(), constant<1.F>()));
  const Pack fitted = polynomial<kFactors...>(t);
  const Pack factor = each(wasm_f32x4_mul, each(wasm_f32x4_mul, size, t), fitted);
  // The upper half of the digits can be squared exactly.
  const Pack high = each([](Vector all) { return wasm_i32x4_shl(wasm_i32x4_shr(all, 12), 12); }, size);
  const auto product = [](Vector a, Vector b, Vector c) { return wasm_f32x4_mul(wasm_f32x4_mul(a, b), c); };
  const Pack fine =
      each(product, each(wasm_f32x4_sub, size, high), each(wasm_f32x4_add, size, high), constant<-0.5F>());
  const Pack density = exponential(each(product, high, high, constant<-0.5F>()), fine);
  return each(wasm_f32x4_sub, each(wasm_f32x4_pmax, x, Pack{}), each(wasm_f32x4_mul, factor, density));
}

[[gnu::always_inline]] inline Pack gelu(const Pack& x) {
  const Pack size = each(wasm_f32x4_pmin, each(wasm_v128_andnot, x, constant<-0.F>()), constant<15.F>());
  return fitted_gelu<0.3F, 0.035180033F, -0.15514795F, 0.202826251F, -0.0504534753F, 0.126863676F, 0.100423854F,
                     0.120673009F, 0.119634512F>(x, size);
}

// This follows the reference kernel, where the tail vanishes once it is too small to change a double's 1.
[[gnu::always_inline]] inline Pack gelu_baseline(const Pack& x) {
  const auto unless_far = [](Vector size, Vector far) { return wasm_v128_and(size, wasm_f32x4_lt(size, far)); };
  const Pack size = each(unless_far, each(wasm_v128_andnot, x, constant<-0.F>()), constant<8.375F>());
  return fitted_gelu<0.231641888F, 0.530702715F, -0.726576014F, 0.710706871F, -0.142248368F, 0.127414796F>(x, size);
}

// Away from 0 this is formula 7.1.26 of Abramowitz and Stegun. Near 0, where that loses digits, it is Taylor's series.
[[gnu::always_inline]] inline Pack error_function(const Pack& x) {
  const Pack size = each(wasm_v128_andnot, x, constant<-0.F>());
  const Pack square = each(wasm_f32x4_mul, x, x);
  const Pack t =
      each(wasm_f32x4_div, constant<1.F>(), each(multiply_add, size, constant<0.3275911F>(), constant<1.F>()));
  const Pack factor = polynomial<-1.061405429F, 1.453152027F, -1.421413741F, 0.284496736F, -0.254829592F, 0.F>(t);
  const Pack far = each(multiply_add, factor, exponential(each(wasm_f32x4_neg, square)), constant<1.F>());
  const Pack slope =
      polynomial<-0.000854832702F, 0.00522397763F, -0.0268661706F, 0.112837917F, -0.376126389F, 1.12837917F>(square);
  const Pack result =
      each(wasm_v128_bitselect, each(wasm_f32x4_mul, size, slope), far, each(wasm_f32x4_lt, size, constant<0.5F>()));
  return each(wasm_v128_bitselect, x, result, constant<-0.F>());
}

[[gnu::always_inline]] inline Pack gelu_tanh(const Pack& x) {
  // This is 2 * sqrt(2 / pi).
  constexpr float kSlope = 1.59576912F;
  const Pack slope = each(multiply_add, each(wasm_f32x4_mul, x, x), constant<kSlope * 0.044715F>(), constant<kSlope>());
  return each(wasm_f32x4_mul, x, sigmoid<Denormals::kFlushed>(each(wasm_f32x4_mul, x, slope)));
}

}  // namespace tensorlane::cpu::simd
