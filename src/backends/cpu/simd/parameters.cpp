#include "backends/cpu/simd/parameters.h"

#include <algorithm>

#include "backends/cpu/simd/halves.h"

namespace tensorlane::cpu::simd {
namespace {

using Kind = Parameters::Kind;

// Numbers are converted 16 at a time, and read four at a time.
constexpr size_t kSpare = 32;

size_t floats_for(const Parameters& parameters, const StoredMatrix& matrix) {
  return (parameters.kind == Kind::kUniform ? matrix.chunks : kParameterBatch * parameters.stride) + kSpare;
}

[[gnu::noinline]] Floats convert(const Parameters& parameters, const StoredMatrix& matrix, Range columns, float* to) {
  const auto& [data, stride, uniform, kind] = parameters;
  size_t index = columns.first * stride;
  if (kind == Kind::kFloats) return {reinterpret_cast<const float*>(data) + index, stride};
  // The first nibble may be the second of its byte.
  const Floats floats{to + (kind == Kind::kNibbles ? index % 2 : 0), stride};
  const float* const end = floats.data + (kind == Kind::kUniform ? matrix.chunks : columns.count * stride);
  if (kind == Kind::kUniform) {
    ROLLED for (; to < end; to += 4) wasm_v128_store(to, wasm_f32x4_splat(uniform));
  } else if (kind == Kind::kHalves || kind == Kind::kSpreadHalves) {
    const std::byte* from = data + 2 * index;
    if (kind == Kind::kSpreadHalves) {
      // They are gathered in the second half of their own room.
      const size_t count = end - to;
      auto* const gathered = reinterpret_cast<std::byte*>(to + 8) + 2 * count;
      ROLLED for (size_t i = 0, apart = matrix.run_stride; i < count; ++i)
          std::memcpy(gathered + 2 * i, data + (index + i) * apart, 2);
      from = gathered;
    }
    const Widener widen;
    ROLLED for (; to < end; to += 8, from += 16) {
      const auto [low, high] = widen(wasm_v128_load(from));
      wasm_v128_store(to, low);
      wasm_v128_store(to + 4, high);
    }
  } else {
    const Vector flip = wasm_u8x16_splat(matrix.flip);
    Vector mask = wasm_u8x16_splat(15);
    pin(mask);
    ROLLED for (; to < end; to += 16, index += 16) {
      Vector bytes = flip ^ wasm_v128_load(data + (kind == Kind::kBytes ? index : index / 2));
      if (kind == Kind::kNibbles)
        bytes = mask & wasm_i8x16_shuffle(bytes, wasm_u16x8_shr(bytes, 4), 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6,
                                          22, 7, 23);
      float* at = to;
      UNROLLED for (const Vector eight : {wasm_u16x8_extend_low_u8x16(bytes), wasm_u16x8_extend_high_u8x16(bytes)}) {
        wasm_v128_store(at, floats_of(wasm_u32x4_extend_low_u16x8(eight)));
        wasm_v128_store(at + 4, floats_of(wasm_u32x4_extend_high_u16x8(eight)));
        at += 8;
      }
    }
  }
  return floats;
}

}  // namespace

size_t parameters_size(const StoredMatrix& matrix) {
  return (floats_for(matrix.scales, matrix) + floats_for(matrix.zero_points, matrix)) * sizeof(float);
}

std::array<Floats, 2> read_parameters(const StoredMatrix& matrix, Range columns, std::byte* scratch) {
  auto* const floats = reinterpret_cast<float*>(scratch);
  return {convert(matrix.scales, matrix, columns, floats),
          convert(matrix.zero_points, matrix, columns, floats + floats_for(matrix.scales, matrix))};
}

}  // namespace tensorlane::cpu::simd
