#include "backends/cpu/simd/elementwise.h"

#include <cmath>
#include <cstring>
#include <utility>

#include "backends/cpu/simd/functions.h"

namespace tensorlane::cpu::simd {
namespace {

using Floats = float __attribute__((vector_size(16)));

// Walks one row of an input. A broadcast element is read from a copy that fills a vector.
class Reader {
 public:
  Reader(const Plane& plane, size_t input, size_t row, Vector& copy)
      : at_(plane.data[input] + static_cast<ptrdiff_t>(row) * plane.rows.strides[input]),
        step_(4 * plane.columns.strides[input]) {
    if (step_ != 0) return;
    copy = wasm_v128_load32_splat(at_);
    at_ = reinterpret_cast<const std::byte*>(&copy);
  }

  Floats next() { return wasm_v128_load(std::exchange(at_, at_ + step_)); }

 private:
  const std::byte* at_;
  ptrdiff_t step_;
};

// Stores the results of `next` for one row, each of `kSize` bytes.
template <size_t kSize, class Next>
[[gnu::always_inline]] inline void write_row(const Plane& plane, size_t row, Next next) {
  std::byte* to = plane.data[0] + static_cast<ptrdiff_t>(row) * plane.rows.strides[0];
  size_t left = plane.columns.size;
  Vector results = next();
  ROLLED for (; left > 4; left -= 4) {
    std::memcpy(to, &results, 4 * kSize);
    to += 4 * kSize;
    results = next();
  }
  const Vector last = results;
  UNROLLED for (size_t i = 0; i < 4; ++i) {
    if (i < left) std::memcpy(to + i * kSize, reinterpret_cast<const std::byte*>(&last) + i * kSize, kSize);
  }
}

// A call would make the engine keep the loop's vectors in memory, so the last few results go through a copy.
template <auto kFunction>
[[gnu::noinline]] void map_packs(const std::byte* from, std::byte* to, size_t size, const Plane& plane) {
  ROLLED for (const std::byte* const end = from + size; from < end; from += sizeof(Pack), to += sizeof(Pack)) {
    Pack pack = load(reinterpret_cast<const float*>(from));
    if constexpr (requires { kFunction(pack, plane.alpha); }) {
      pack = kFunction(pack, plane.alpha);
    } else {
      pack = kFunction(pack);
    }
    const Vector min = wasm_v128_load32_splat(&plane.bounds.min);
    const Vector max = wasm_v128_load32_splat(&plane.bounds.max);
    UNROLLED for (size_t i = 0; i < pack.size(); ++i) wasm_v128_store(to + 16 * i, clamp(pack[i], min, max));
  }
}

using PackLoop = void (*)(const std::byte* from, std::byte* to, size_t size, const Plane& plane);

// A unary operator broadcasts nothing, so there is only one row.
[[gnu::noinline]] void map_row(const Plane& plane, PackLoop loop) {
  static_assert(sizeof(Pack) <= Bytes::kSlack);
  const size_t rest = plane.columns.size * sizeof(float) % sizeof(Pack);
  const size_t whole = plane.columns.size * sizeof(float) - rest;
  if (whole > 0) loop(plane.data[1], plane.data[0], whole, plane);
  if (rest == 0) return;
  std::array<std::byte, sizeof(Pack)> last;
  loop(plane.data[1] + whole, last.data(), rest, plane);
  copy_pixels(last.data(), 0, 1, rest, {.data = plane.data[0] + whole});
}

template <auto kFunction>
void map_one(const Plane& plane) {
  map_row(plane, map_packs<kFunction>);
}

template <Vector (*kFunction)(Vector)>
Pack by_vector(const Pack& x) {
  return each(kFunction, x);
}

Pack square(const Pack& x) { return each(wasm_f32x4_mul, x, x); }
Pack same(const Pack& x) { return x; }
Pack power_of_e(const Pack& x) { return exponential(x); }
Pack root(const Pack& x) { return each(wasm_f32x4_sqrt, x); }
Pack inverse_root(const Pack& x) { return each(wasm_f32x4_div, constant<1.F>(), root(x)); }

// This is the sine, a quarter turn ahead if it is to be the cosine. Doubles keep the digits near its zeros.
template <bool kCosine>
Pack wave(const Pack& x) {
  using Wide = double __attribute__((vector_size(32)));
  using Bits = int64_t __attribute__((vector_size(32)));
  // Adding this rounds a small number, and leaves it in the low bits as an integer.
  constexpr double kRounder = 0x1.8p52;
  constexpr double kAhead = kCosine ? 0.5 : 0;
  Pack result;
  ROLLED for (size_t i = 0; i < x.size(); ++i) {
    Floats angles = x[i];
    if (wasm_v128_any_true(wasm_f32x4_gt(wasm_f32x4_abs(angles), wasm_f32x4_splat(0x1p24F)))) {
      ROLLED for (int lane = 0; lane < 4; ++lane) angles[lane] =
          kCosine ? std::cos(angles[lane]) : std::sin(angles[lane]);
      result[i] = angles;
      continue;
    }
    const Wide wide = __builtin_convertvector(angles, Wide);
    const Wide rounded = wide * std::numbers::inv_pi + kAhead + kRounder;
    const Wide turns = rounded - kRounder - kAhead;
    // The first part of pi is short enough for its product to be exact.
    const Wide r = wide - turns * 0x1.921fb54p1 - turns * 0x1.10b4611a62633p-29;
    const Wide s = r * r;
    const Wide tail = 1 / 362880. + s * (-1 / 39916800. + s * (1 / 6227020800.));
    const Wide sine = r * (1 + s * (-1 / 6. + s * (1 / 120. + s * (-1 / 5040. + s * tail))));
    result[i] = __builtin_convertvector(
        __builtin_bit_cast(Wide, __builtin_bit_cast(Bits, sine) ^ __builtin_bit_cast(Bits, rounded) << 63), Floats);
  }
  return result;
}

Floats power(Floats base, Floats exponent) {
  UNROLLED for (int lane = 0; lane < 4; ++lane) base[lane] = std::pow(base[lane], exponent[lane]);
  return base;
}

template <Floats (*kFunction)(Floats, Floats), bool kCompares = false>
void map_two(const Plane& shared) {
  const Plane plane = shared;
  const Vector min = wasm_f32x4_splat(plane.bounds.min);
  const Vector max = wasm_f32x4_splat(plane.bounds.max);
  std::array<Vector, 2> copies;
  for (size_t row = 0; row < plane.rows.size; ++row) {
    Reader a(plane, 1, row, copies[0]);
    Reader b(plane, 2, row, copies[1]);
    write_row<kCompares ? 1 : 4>(plane, row, [&] {
      const Vector result = kFunction(a.next(), b.next());
      if constexpr (!kCompares) return clamp(result, min, max);
      return wasm_i8x16_neg(wasm_i8x16_shuffle(result, result, 0, 4, 8, 12, 0, 4, 8, 12, 0, 4, 8, 12, 0, 4, 8, 12));
    });
  }
}

}  // namespace

Mapper mapper_for(const Unary& unary) {
  switch (unary.op) {
    case UnaryOp::kAbs: return map_one<by_vector<wasm_f32x4_abs>>;
    case UnaryOp::kCeil: return map_one<by_vector<wasm_f32x4_ceil>>;
    case UnaryOp::kClamp: return map_one<same>;
    case UnaryOp::kCos: return map_one<wave<true>>;
    case UnaryOp::kElu: return map_one<elu>;
    case UnaryOp::kErf: return map_one<error_function>;
    case UnaryOp::kExp: return map_one<power_of_e>;
    case UnaryOp::kFloor: return map_one<by_vector<wasm_f32x4_floor>>;
    case UnaryOp::kGelu: return map_one<gelu>;
    case UnaryOp::kGeluBaseline: return map_one<gelu_baseline>;
    case UnaryOp::kGeluTanh: return map_one<gelu_tanh>;
    case UnaryOp::kHardSwish: return map_one<hard_swish>;
    case UnaryOp::kLeakyRelu: return map_one<leaky_relu>;
    case UnaryOp::kLog: return map_one<natural_log>;
    case UnaryOp::kNeg: return map_one<by_vector<wasm_f32x4_neg>>;
    case UnaryOp::kRoundEven: return map_one<by_vector<wasm_f32x4_nearest>>;
    case UnaryOp::kRsqrt: return map_one<inverse_root>;
    case UnaryOp::kSigmoid:
      return unary.denormals == Denormals::kExact ? map_one<sigmoid<Denormals::kExact>>
                                                  : map_one<sigmoid<Denormals::kFlushed>>;
    case UnaryOp::kSin: return map_one<wave<false>>;
    case UnaryOp::kSqrt: return map_one<root>;
    case UnaryOp::kSquare: return map_one<square>;
    case UnaryOp::kTanh: return map_one<hyperbolic_tangent>;
    default: return nullptr;
  }
}

Mapper mapper_for(BinaryOp op) {
  switch (op) {
    case BinaryOp::kAdd: return map_two<[](Floats a, Floats b) { return a + b; }>;
    case BinaryOp::kDiv: return map_two<[](Floats a, Floats b) { return a / b; }>;
    case BinaryOp::kMax: return map_two<[](Floats a, Floats b) -> Floats { return wasm_f32x4_max(a, b); }>;
    case BinaryOp::kMin: return map_two<[](Floats a, Floats b) -> Floats { return wasm_f32x4_min(a, b); }>;
    case BinaryOp::kMul: return map_two<[](Floats a, Floats b) { return a * b; }>;
    case BinaryOp::kPow: return map_two<power>;
    case BinaryOp::kPrelu: return map_two<[](Floats a, Floats b) -> Floats { return choose(a < 0, a * b, a); }>;
    case BinaryOp::kSquaredDifference: return map_two<[](Floats a, Floats b) { return (a - b) * (a - b); }>;
    case BinaryOp::kSub: return map_two<[](Floats a, Floats b) { return a - b; }>;
    case BinaryOp::kEqual: return map_two<[](Floats a, Floats b) -> Floats { return a == b; }, true>;
    case BinaryOp::kGreater: return map_two<[](Floats a, Floats b) -> Floats { return a > b; }, true>;
    case BinaryOp::kGreaterEqual: return map_two<[](Floats a, Floats b) -> Floats { return a >= b; }, true>;
    case BinaryOp::kLess: return map_two<[](Floats a, Floats b) -> Floats { return a < b; }, true>;
    case BinaryOp::kLessEqual: return map_two<[](Floats a, Floats b) -> Floats { return a <= b; }, true>;
    case BinaryOp::kNotEqual: return map_two<[](Floats a, Floats b) -> Floats { return a != b; }, true>;
    default: return nullptr;
  }
}

// Open bounds leave any bits as they are, even those of a NaN.
Mapper integer_mapper_for(BinaryOp op) {
  switch (op) {
    case BinaryOp::kMax: return map_two<[](Floats a, Floats b) -> Floats { return wasm_i32x4_max(a, b); }>;
    case BinaryOp::kMin: return map_two<[](Floats a, Floats b) -> Floats { return wasm_i32x4_min(a, b); }>;
    case BinaryOp::kEqual: return map_two<[](Floats a, Floats b) -> Floats { return wasm_i32x4_eq(a, b); }, true>;
    case BinaryOp::kNotEqual: return map_two<[](Floats a, Floats b) -> Floats { return wasm_i32x4_ne(a, b); }, true>;
    default: return nullptr;
  }
}

void select(const Plane& plane) {
  std::array<Vector, 2> copies;
  const ptrdiff_t step = 4 * plane.columns.strides[3];
  const Vector spread = step == 0 ? wasm_i32x4_const_splat(0) : wasm_i32x4_const(0, 1, 2, 3);
  for (size_t row = 0; row < plane.rows.size; ++row) {
    Reader if_true(plane, 1, row, copies[0]);
    Reader if_false(plane, 2, row, copies[1]);
    const std::byte* conditions = plane.data[3] + static_cast<ptrdiff_t>(row) * plane.rows.strides[3];
    write_row<4>(plane, row, [&]() -> Vector {
      const Vector flags = wasm_i8x16_swizzle(wasm_v128_load32_zero(std::exchange(conditions, conditions + step)),
                                              wasm_v128_or(spread, wasm_i32x4_const_splat(-256)));
      return choose(flags == 0, if_false.next(), if_true.next());
    });
  }
}

}  // namespace tensorlane::cpu::simd
