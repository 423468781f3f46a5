#include "backends/webgpu/planner/library.h"

#include <vector>

namespace tensorlane::webgpu {
namespace {

// A compiler of shaders may assume that no float is infinite or NaN, so these are told and made by their bits.
constexpr std::string_view kSpecialFloats = R"(
fn of_bits(bits: u32) -> f32 { return bitcast<f32>(bits); }
fn magnitude(x: f32) -> u32 { return bitcast<u32>(x) & 0x7fffffffu; }
fn is_nan(x: f32) -> bool { return magnitude(x) > 0x7f800000u; }
fn is_finite(x: f32) -> bool { return magnitude(x) < 0x7f800000u; }
fn is_minus(x: f32) -> bool { return bitcast<i32>(x) < 0; }
fn ordered(a: f32, b: f32) -> bool { return max(magnitude(a), magnitude(b)) <= 0x7f800000u; }
fn nan_if(condition: bool, x: f32) -> f32 { return of_bits(select(bitcast<u32>(x), 0x7fc00000u, condition)); }
fn with_sign(x: f32, other: f32) -> f32 { return of_bits(magnitude(x) | (bitcast<u32>(other) & 0x80000000u)); }
fn bounded(x: f32, least: f32, most: f32) -> f32 { return nan_if(is_nan(x), min(max(x, least), most)); }
fn larger(a: f32, b: f32) -> f32 { return nan_if(!ordered(a, b), max(a, b)); }
fn smaller(a: f32, b: f32) -> f32 { return nan_if(!ordered(a, b), min(a, b)); }
fn to_key(x: f32) -> u32 { return bitcast<u32>(x) ^ select(0x80000000u, 0xffffffffu, is_minus(x)); }
fn of_key(key: u32) -> f32 { return of_bits(key ^ select(0xffffffffu, 0x80000000u, key >= 0x80000000u)); })";

// WGSL's own packing may flush small halves to 0, and may round either way.
constexpr std::string_view kConversions = R"(
fn of_half(half: u32) -> f32 {
  let size = half & 0x7fffu;
  let normal = (size << 13u) + select(0x38000000u, 0x70000000u, size >= 0x7c00u);
  return of_bits(select(normal, bitcast<u32>(f32(size) * 0x1p-24f), size < 0x400u) | ((half & 0x8000u) << 16u));
}
fn to_half(x: f32) -> u32 {
  let size = magnitude(x);
  let normal = min((size - 0x37fff001u + ((size >> 13u) & 1u)) >> 13u, 0x7c00u);
  let half = select(normal, u32(round(abs(x) * 0x1p24f)), size < 0x38800000u);
  return select(half, 0x7e00u, is_nan(x)) | ((bitcast<u32>(x) >> 16u) & 0x8000u);
}
fn to_bfloat(x: f32) -> u32 {
  let bits = bitcast<u32>(x);
  return select((bits + 0x7fffu + ((bits >> 16u) & 1u)) >> 16u, 0x7fc0u, is_nan(x));
}
fn to_signed(x: f32) -> i32 {
  return select(select(i32(clamp(x, -0x1p31f, 0x1.fffffep30f)), 0x7fffffff, x >= 0x1p31f), 0, is_nan(x));
}
fn to_unsigned(x: f32) -> u32 {
  return select(select(u32(clamp(x, 0.0, 0x1.fffffep31f)), 0xffffffffu, x >= 0x1p32f), 0u, is_nan(x));
}
fn to_long(x: f32) -> vec2u {
  let size = trunc(min(abs(x), 0x1p63f));
  let high = floor(size * 0x1p-32f);
  let long = vec2u(u32(size - high * 0x1p32f), u32(high));
  let signed = select(long, long_sub(vec2u(), long), x < 0.0);
  return select(select(signed, vec2u(0xffffffffu, 0x7fffffffu), x >= 0x1p63f), vec2u(), is_nan(x));
}
fn of_long(x: vec2u) -> f32 {
  let size = long_abs(x);
  return (f32(size.y) * 0x1p32f + f32(size.x)) * select(1.0, -1.0, x.y >= 0x80000000u);
}
fn round_away(x: f32) -> f32 { return trunc(x) + select(0.0, sign(x), abs(x - trunc(x)) >= 0.5); })";

// A GPU's quotient may be wrong in its last bits, which `floor` or a rounding would turn into a whole step. So it is
// corrected by its residual, which is exact when the factors are cut into halves of 12 bits. `floor_div` tells
// from the remainder whether a whole quotient has been rounded up.
constexpr std::string_view kArithmetic = R"(
fn divide(a: f32, b: f32) -> f32 {
  let q = a / b;
  let q1 = of_bits(bitcast<u32>(q) & 0xfffff000u);
  let b1 = of_bits(bitcast<u32>(b) & 0xfffff000u);
  let better = q + (a - q1 * b1 - q1 * (b - b1) - (q - q1) * b1 - (q - q1) * (b - b1)) / b;
  return select(q, better, is_finite(better) & (min(magnitude(a), magnitude(q)) > 0x10000000u));
}
fn floor_mod(a: f32, b: f32) -> f32 {
  var rest = a;
  if (magnitude(a) >= magnitude(b)) {
    let exponents = max(vec2u(magnitude(a), magnitude(b)) >> vec2u(23u), vec2u(1u));
    let digits = vec2u(magnitude(a), magnitude(b)) - ((exponents - 1u) << vec2u(23u));
    var left = digits.x % digits.y;
    for (var bits = exponents.x - exponents.y; bits > 0u; bits -= min(bits, 8u)) {
      left = (left << min(bits, 8u)) % digits.y;
    }
    rest = with_sign(f32(left) * 0x1p-23f * of_bits(exponents.y << 23u), a);
  }
  let result = select(rest, rest + b, (rest != 0.0) & (is_minus(rest) != is_minus(b)));
  return nan_if(!is_finite(a) | is_nan(b) | (magnitude(b) == 0u), result);
}
fn floor_div(a: f32, b: f32) -> f32 {
  let q = divide(a, b);
  if ((q != floor(q)) | (q == 0.0) | (magnitude(q) > 0x4b800000u)) { return floor(q); }
  return q - f32(abs(floor_mod(a, b)) > 0.5 * abs(b));
}
fn root(x: f32) -> f32 { return nan_if(is_nan(x) | (x < 0.0), select(x, sqrt(x), is_finite(x))); }
fn inverse_root(x: f32) -> f32 {
  let y = select(select(0.0, inverseSqrt(x), is_finite(x)), with_sign(of_bits(0x7f800000u), x), x == 0.0);
  return nan_if(is_nan(x) | (x < 0.0), y);
}
fn power(x: f32, y: f32) -> f32 {
  if ((magnitude(y) == 0u) | (bitcast<u32>(x) == 0x3f800000u)) { return 1.0; }
  let is_whole = !is_finite(y) | (trunc(y) == y);
  var size = 1.0;
  if (is_whole & (abs(y) <= 64.0)) {
    var factor = select(abs(x), divide(1.0, abs(x)), y < 0.0);
    for (var bits = u32(abs(y)); bits > 0u; bits >>= 1u) {
      size = select(size, size * factor, (bits & 1u) == 1u);
      factor *= factor;
    }
  } else if (abs(x) != 1.0) {
    size = exponential(y * logarithm(abs(x)));
  }
  let is_odd = is_finite(y) & (fract(y * 0.5) == 0.5);
  return nan_if(!ordered(x, y) | ((x < 0.0) & is_finite(x) & !is_whole), select(size, with_sign(size, x), is_odd));
})";

// `complement` is erfc, by formula 7.1.26 of Abramowitz and Stegun. The other polynomials are Taylor's.
constexpr std::string_view kExponentials = R"(
fn exponential(x: f32) -> f32 {
  return nan_if(is_nan(x), select(select(exp(x), 0.0, x < -104.0), of_bits(0x7f800000u), x > 88.73));
}
fn exp_less_one(x: f32) -> f32 {
  let series = x + x * x * (0.5 + x * (1.0 / 6 + x * (1.0 / 24 + x * (1.0 / 120 + x * (1.0 / 720 + x / 5040)))));
  return select(exponential(x) - 1.0, series, abs(x) < 0.35);
}
fn twice_atanh(x: f32) -> f32 {
  let s = x * x;
  return 2.0 * x * (1.0 + s * (1.0 / 3 + s * (0.2 + s * (1.0 / 7 + s * (1.0 / 9 + s * (1.0 / 11 + s / 13))))));
}
fn logarithm(x: f32) -> f32 {
  let is_tiny = magnitude(x) < 0x800000u;
  let bits = select(magnitude(x), bitcast<u32>(f32(magnitude(x))), is_tiny);
  let exponent = bitcast<i32>(bits - 0x3f3504f3u) >> 23u;
  let fraction = of_bits(bits - (bitcast<u32>(exponent) << 23u));
  let y = f32(exponent - select(0, 149, is_tiny)) * 0.69314718 + twice_atanh((fraction - 1.0) / (fraction + 1.0));
  return select(nan_if(is_minus(x), select(x, y, is_finite(x))), of_bits(0xff800000u), magnitude(x) == 0u);
}
fn sigmoid(x: f32) -> f32 {
  let e = exp(-min(abs(x), 104.0));
  return nan_if(is_nan(x), select(1.0, e, x < 0.0) / (1.0 + e));
}
fn softplus(x: f32) -> f32 {
  let e = exp(-min(abs(x), 104.0));
  return nan_if(is_nan(x), max(x, 0.0) + twice_atanh(e / (2.0 + e)));
}
fn hyperbolic(x: f32) -> f32 {
  let e = exp_less_one(-2.0 * min(abs(x), 20.0));
  return nan_if(is_nan(x), with_sign(e / (2.0 + e), x));
}
fn complement(x: f32) -> f32 {
  let size = min(abs(x), 11.0);
  let t = 1.0 / (1.0 + 0.3275911 * size);
  let sum = t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429))));
  let tail = sum * exp(-size * size);
  return select(tail, 2.0 - tail, x < 0.0);
}
fn erf(x: f32) -> f32 {
  let s = x * x;
  let series = 1.12837917 * x * (1.0 + s * (-1.0 / 3 + s * (0.1 + s * (-1.0 / 42 + s * (1.0 / 216 - s / 1320)))));
  return nan_if(is_nan(x), select(1.0 - complement(x), series, abs(x) < 0.5));
})";

// WGSL allows its sine an error of 2^-11, and any error beyond pi. `turned` takes the angle to a fraction of a turn in
// 64 bits, with the digits of 1 / (2 pi) that its exponent calls for, and adds quarter turns.
constexpr std::string_view kAngles = R"(
fn turned(x: f32, quarters: u32) -> f32 {
  var rest = abs(x);
  var quarter = quarters;
  if (rest > 0.75) {
    var digits = array(0u, 0x28be60dbu, 0x9391054au, 0x7f09d5f4u, 0x7d4d3770u, 0x36d8a566u, 0x4f10e410u);
    let place = (magnitude(x) >> 23u) - 118u;
    let i = place / 32u;
    let shift = vec2u(place % 32u);
    let factor = (vec2u(digits[i + 1u], digits[i]) << shift) |
                 ((vec2u(digits[i + 2u], digits[i + 1u]) >> vec2u(1u)) >> (31u - shift));
    let turn = long_mul(vec2u((magnitude(x) & 0x7fffffu) | 0x800000u, 0u), factor);
    let nearest = (turn.y + 0x20000000u) >> 30u;
    rest = of_long(vec2u(turn.x, turn.y - (nearest << 30u))) * (6.28318531 * 0x1p-64);
    quarter += nearest;
  }
  let s = rest * rest;
  let odd = rest + rest * s * (-1.0 / 6 + s * (1.0 / 120 + s * (-1.0 / 5040 + s / 362880)));
  let even = 1.0 + s * (-0.5 + s * (1.0 / 24 + s * (-1.0 / 720 + s * (1.0 / 40320 - s / 3628800))));
  return nan_if(!is_finite(x), select(odd, even, (quarter & 1u) != 0u) * select(1.0, -1.0, (quarter & 2u) != 0u));
}
fn sine(x: f32) -> f32 { return turned(x, 0u) * with_sign(1.0, x); }
fn angle(y: f32, x: f32) -> f32 {
  let is_steep = magnitude(y) > magnitude(x);
  var slope = select(abs(y) / abs(x), abs(x) / abs(y), is_steep);
  if (magnitude(x) == magnitude(y)) { slope = f32(magnitude(x) != 0u); }
  let t = select(slope, (slope - 1.0) / (slope + 1.0), slope > 0.41421356);
  let s = t * t;
  let tail = 1.0 / 9 + s * (-1.0 / 11 + s * (1.0 / 13 - s / 15));
  var a = t + t * s * (-1.0 / 3 + s * (0.2 + s * (-1.0 / 7 + s * tail))) + select(0.0, 0.78539816, slope > 0.41421356);
  a = select(a, 1.57079633 - a, is_steep);
  return nan_if(!ordered(x, y), with_sign(select(a, 3.14159265 - a, is_minus(x)), y));
})";

// An int64 is a vec2u with its low word first.
constexpr std::string_view kIntegers = R"(
fn widened(x: i32) -> vec2u { return bitcast<vec2u>(vec2i(x, x >> 31u)); }
fn long_add(a: vec2u, b: vec2u) -> vec2u { return a + b + vec2u(0u, u32(a.x + b.x < a.x)); }
fn long_sub(a: vec2u, b: vec2u) -> vec2u { return a - b - vec2u(0u, u32(a.x < b.x)); }
fn long_mul(a: vec2u, b: vec2u) -> vec2u {
  let p = vec2u(a.x & 0xffffu, a.x >> 16u);
  let q = vec2u(b.x & 0xffffu, b.x >> 16u);
  let first = p.y * q.x + ((p.x * q.x) >> 16u);
  let second = p.x * q.y + (first & 0xffffu);
  return vec2u(a.x * b.x, p.y * q.y + (first >> 16u) + (second >> 16u) + a.x * b.y + a.y * b.x);
}
fn long_less(a: vec2u, b: vec2u) -> bool { return select(bitcast<i32>(a.y) < bitcast<i32>(b.y), a.x < b.x, a.y == b.y); }
fn long_abs(x: vec2u) -> vec2u { return select(x, long_sub(vec2u(), x), x.y >= 0x80000000u); }
fn long_div(a: vec2u, b: vec2u) -> vec2u {
  var size = long_abs(a);
  let divisor = long_abs(b);
  if ((size.y | divisor.y) == 0u) {
    size.x /= divisor.x;
  } else {
    var rest = vec2u();
    for (var bit = 0u; bit < 64u; bit++) {
      rest = (rest << vec2u(1u)) | (vec2u(size.y, rest.x) >> vec2u(31u));
      let fits = select(rest.y > divisor.y, rest.x >= divisor.x, rest.y == divisor.y);
      size = (size << vec2u(1u)) | vec2u(u32(fits), size.x >> 31u);
      rest = select(rest, long_sub(rest, divisor), fits);
    }
  }
  return select(size, long_sub(vec2u(), size), (a.y ^ b.y) >= 0x80000000u);
}
fn long_shift(x: vec2u, bits: u32) -> vec2u {
  let high = bitcast<i32>(x.y) >> (bits % 32u);
  let low = (x.x >> (bits % 32u)) | ((x.y << 1u) << (31u - bits % 32u));
  return select(vec2u(low, bitcast<u32>(high)), widened(high), bits >= 32u);
}
fn long_pow(base: vec2u, exponent: vec2u) -> vec2u {
  var result = vec2u(1u, 0u);
  var factor = base;
  for (var bits = exponent; long_less(vec2u(), bits); bits = long_shift(bits, 1u)) {
    result = select(result, long_mul(result, factor), (bits.x & 1u) == 1u);
    factor = long_mul(factor, factor);
  }
  return result;
}
fn pack_bytes(x: vec4i) -> u32 { return dot(bitcast<vec4u>(x) & vec4u(255u), vec4u(1u, 0x100u, 0x10000u, 0x1000000u)); }
fn unpack_bytes(x: u32) -> vec4i { return bitcast<vec4i>(vec4u(x) << vec4u(24u, 16u, 8u, 0u)) >> vec4u(24u); }
fn dot_bytes(a: u32, b: u32) -> i32 { return dot(unpack_bytes(a), unpack_bytes(b)); })";

}  // namespace

std::string functions_called_by(std::string_view code) {
  constexpr std::string_view kStart = "\nfn ";
  std::vector<std::string_view> unused;
  for (std::string_view rest : {kSpecialFloats, kConversions, kArithmetic, kExponentials, kAngles, kIntegers}) {
    while (!rest.empty()) {
      unused.push_back(rest.substr(0, rest.find(kStart, 1)));
      rest.remove_prefix(unused.back().size());
    }
  }
  std::string definitions;
  std::vector<std::string_view> callers{code};
  while (!callers.empty()) {
    const std::string_view caller = callers.back();
    callers.pop_back();
    std::erase_if(unused, [&](std::string_view function) {
      const std::string_view call = function.substr(kStart.size(), function.find('(') + 1 - kStart.size());
      if (caller.find(call) == std::string_view::npos) return false;
      definitions += function;
      callers.push_back(function);
      return true;
    });
  }
  return definitions;
}

}  // namespace tensorlane::webgpu
