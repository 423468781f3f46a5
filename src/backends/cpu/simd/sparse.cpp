#include "backends/cpu/simd/sparse.h"

#include <algorithm>

#include "backends/cpu/simd/finish.h"
#include "backends/cpu/simd/pack.h"

namespace tensorlane::cpu::simd {
namespace {

constexpr size_t kVectors = kSparseRows / 4;
using Column = std::array<Vector, kVectors>;

// The last row fills the block. Returns whether all that it read is finite.
[[gnu::noinline]] bool transpose_block(const Rows& rows, size_t steps, Column* columns) {
  Vector faults{};
  ROLLED for (size_t v = 0; v < kVectors; ++v) {
    std::array<const std::byte*, 4> four;
    UNROLLED for (size_t i = 0; i < 4; ++i) four[i] = rows.data + std::min(4 * v + i, rows.count - 1) * rows.stride;
    ROLLED for (size_t k = 0; k < steps; k += 4) {
      Pack block;
      UNROLLED for (size_t i = 0; i < 4; ++i) block[i] = wasm_v128_load(four[i] + 4 * k);
      const Vector total = wasm_f32x4_add(wasm_f32x4_add(block[0], block[1]), wasm_f32x4_add(block[2], block[3]));
      faults |= wasm_f32x4_sub(total, total);
      transpose(block[0], block[1], block[2], block[3]);
      UNROLLED for (size_t i = 0; i < 4; ++i) columns[k + i][v] = block[i];
    }
  }
  return !wasm_v128_any_true(faults);
}

[[gnu::noinline]] void multiply_block(const std::byte* inputs, size_t count, const SparseEntry* entry, size_t columns,
                                      const Target& target) {
  std::array<Column, 4> results;
  ROLLED for (size_t column = 0; column < columns; column += 4) {
    ROLLED for (Column& result : results) {
      Column sums;
      UNROLLED for (Vector& sum : sums) sum = wasm_v128_load32_splat(&entry->value);
      const SparseEntry* const end = entry + 1 + entry->offset;
      ROLLED for (++entry; entry != end; ++entry) {
        const Vector weight = wasm_v128_load32_splat(&entry->value);
        const auto* input = reinterpret_cast<const Vector*>(inputs + entry->offset);
        UNROLLED for (size_t v = 0; v < kVectors; ++v) {
          sums[v] = multiply_add(input[v], weight, sums[v]);
          pin(sums[v]);
        }
      }
      UNROLLED for (size_t v = 0; v < kVectors; ++v) result[v] = sums[v];
    }
    ROLLED for (size_t row = 0; row < count; row += 8) {
      Tile<8, 1> tile;
      UNROLLED for (size_t i = 0; i < 8; ++i) tile[i][0] = results[i % 4][row / 4 + i / 4];
      UNROLLED for (size_t i = 0; i < 8; i += 4) transpose(tile[i][0], tile[i + 1][0], tile[i + 2][0], tile[i + 3][0]);
      finish<1, true>(tile, count - row, target, row, column);
    }
  }
}

}  // namespace

void multiply_sparse(const Rows& rows, const SparseEntry* entries, const Panels& dense, const Target& target,
                     std::byte* scratch) {
  for (size_t first = 0; first < rows.count; first += kSparseRows) {
    const Rows block = rows.part(first, std::min(kSparseRows, rows.count - first));
    // A block costs the same however few rows it has.
    if (3 * block.count > kSparseRows && transpose_block(block, dense.steps, reinterpret_cast<Column*>(scratch))) {
      multiply_block(scratch, block.count, entries, dense.columns, target.at(first, 0));
    } else {
      multiply(block, dense, target.at(first, 0));
    }
  }
}

}  // namespace tensorlane::cpu::simd
