// Products with weights that are read as a file stores them, at any alignment. A few rows read each weight once,
// straight from there. For more rows, some columns at a time are packed into scratch memory.
#pragma once

#include "backends/cpu/simd/tiles.h"

namespace tensorlane::cpu::simd {

// Integers in blocks are read 16 bytes of a column at a time. That is a chunk.
inline constexpr size_t kChunkBits = 128;

// The scales or the zero points of a matrix in blocks, column after column.
struct Parameters {
  // The numbers of kSpreadHalves lie between the blocks' values, as in GGML.
  enum class Kind : uint8_t { kUniform, kFloats, kHalves, kSpreadHalves, kBytes, kNibbles };

  const std::byte* data = nullptr;
  // The numbers from one column to the next.
  size_t stride = 0;
  float uniform = 0;
  Kind kind = Kind::kUniform;
};

// A matrix of float32, of float16, or of 4-bit or 8-bit integers in blocks along its depth.
struct StoredMatrix {
  bool has_blocks() const { return bits <= 8; }

  const std::byte* data = nullptr;
  size_t bits = 32;
  // Whether 16 bits are the high half of a float32, and not a float16. Only a few rows can read those.
  bool is_halved = false;
  size_t depth = 0;
  // Whether the values that one result sums over are neighbours, as they always are in blocks.
  bool is_by_column = true;
  // The bytes from one column to the next if so, and otherwise from one step to the next.
  size_t stride = 0;

  // The other members are for blocks. These are the values that count in a chunk: all, or the first half if a block
  // has no more. The next chunk then starts with the second half.
  size_t chunk = 0;
  size_t chunks = 0;
  // A block has 2 to the power of this many chunks, or all that are left.
  size_t block_shift = 0;
  // The bytes from a chunk of 4-bit values to the next, or from a pair of chunks of bytes to the next.
  size_t run_stride = 0;
  // Whether the low halves of a chunk's bytes hold its first 16 values, and not its even ones.
  bool is_split = false;
  // Inverting these bits of each byte makes the values and any integer zero points unsigned. A uniform one already is.
  uint8_t flip = 0;
  // Whether the rows are rounded to 8 bits in each block.
  bool rounds_rows = false;
  Parameters scales{};
  Parameters zero_points{};
};

struct Range {
  size_t first;
  size_t count;
};

// Packing may write this many bytes beyond its panels. Sums need room for a multiple of eight columns.
inline constexpr size_t kStoredSpill = 1024;

// Sets the sums of some columns of floats to their products with one row.
void multiply_by_column(const float* row, const StoredMatrix& matrix, Range columns, float* sums);
// The same for some steps of a few rows, whose sums are `stride` floats apart.
void multiply_by_step(const Rows& rows, const StoredMatrix& matrix, Range steps, Range columns, float* sums,
                      size_t stride);

// Whether the low 16 bits of each float32 are 0. The other function copies the rest, and may write 14 bytes more.
bool has_only_high_halves(const std::byte* floats, size_t count);
void copy_high_halves(const std::byte* floats, size_t count, std::byte* to);

// Adds up `parts` arrays of sums that are `stride` floats apart and any biases, and stores them as one pixel.
void store_parts(float* sums, size_t parts, size_t stride, const float* biases, size_t count, const Target& target);

// The bytes of `scratch` for the functions that read blocks.
size_t parameters_size(const StoredMatrix& matrix);

// These two pack some columns as panels, which are of float32 unless they are `as_integers`. Either kind starts with
// its initial sums as floats, which must be set afterwards.
void pack_stored_floats(const StoredMatrix& matrix, Range columns, std::byte* panels);
void pack_stored_blocks(const StoredMatrix& matrix, Range columns, bool as_integers, std::byte* panels,
                        std::byte* scratch);

// Rows multiply blocks as integers, with a scale for each chunk. Their digits are in groups of four lanes, each of
// which has a chunk: the next four of one row, or the same one of four rows. This gives the bytes of a group.
size_t digit_group_size(const StoredMatrix& matrix);

// Writes the digits of one row, or with `across` those of up to four. It returns false if they cannot stand for the
// rows, which then have a NaN, an infinity or a number near the ends of float32's range.
bool write_digits(const Rows& rows, bool across, const StoredMatrix& matrix, std::byte* digits);

// Sets the sums of some columns to their products with the digits of one row.
void multiply_digits(const std::byte* digits, const StoredMatrix& matrix, Range columns, float* sums,
                     std::byte* scratch);

// Many rows multiply panels of integers if they are rounded. Three digits would be no faster than floats.
size_t integer_panel_size(const StoredMatrix& matrix);
void multiply_integer_panels(const std::byte* digits, size_t rows, const StoredMatrix& matrix, const std::byte* panels,
                             size_t columns, const Target& target);

}  // namespace tensorlane::cpu::simd
