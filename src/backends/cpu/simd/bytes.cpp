// Element-wise loops over bytes.
#include "backends/cpu/simd/elementwise.h"
#include "backends/cpu/simd/vector.h"

namespace tensorlane::cpu::simd {
namespace {

// `compute` gets a function that reads the next 16 elements of an input.
template <class Compute>
[[gnu::always_inline]] inline void map_bytes(const Plane& shared, Compute compute) {
  const Plane plane = shared;
  const size_t columns = plane.columns.size;
  for (size_t row = 0; row < plane.rows.size; ++row) {
    const auto start = [&](size_t i) { return plane.data[i] + static_cast<ptrdiff_t>(row) * plane.rows.strides[i]; };
    ROLLED for (size_t column = 0; column < columns; column += 16) {
      const Vector results = compute([&](size_t i) {
        return plane.columns.strides[i] == 0 ? wasm_v128_load8_splat(start(i)) : wasm_v128_load(start(i) + column);
      });
      if (column + 16 <= columns) {
        wasm_v128_store(start(0) + column, results);
      } else {
        const Vector last = results;
        copy_pixels(reinterpret_cast<const std::byte*>(&last), 0, 1, columns - column, {.data = start(0) + column});
      }
    }
  }
}

template <Vector (*kFunction)(Vector, Vector)>
void map_two(const Plane& plane) {
  map_bytes(plane, [](auto read) { return kFunction(read(1), read(2)); });
}

Vector are_equal(Vector a, Vector b) { return wasm_i8x16_neg(wasm_i8x16_eq(a, b)); }
Vector differ(Vector a, Vector b) { return wasm_i8x16_neg(wasm_i8x16_ne(a, b)); }

}  // namespace

Mapper byte_mapper_for(BinaryOp op) {
  switch (op) {
    case BinaryOp::kMax: return map_two<wasm_u8x16_max>;
    case BinaryOp::kMin: return map_two<wasm_u8x16_min>;
    case BinaryOp::kEqual: return map_two<are_equal>;
    case BinaryOp::kNotEqual: return map_two<differ>;
    default: return nullptr;
  }
}

void select_bytes(const Plane& plane) {
  map_bytes(plane, [](auto read) { return choose(wasm_i8x16_eq(read(3), Vector{}), read(2), read(1)); });
}

}  // namespace tensorlane::cpu::simd
