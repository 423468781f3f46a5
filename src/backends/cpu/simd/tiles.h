// Our own inner loops. This folder is compiled once for each kind of SIMD.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "graph/quantization.h"

namespace tensorlane::cpu::simd {

// How elements are stored. kRounded and kInt16 hold quantized values less their zero point, the first as float32.
enum class Format : uint8_t { kFloat, kRounded, kInt16, kByte };

constexpr size_t size_of(Format format) {
  if (format == Format::kByte) return 1;
  return format == Format::kInt16 ? 2 : 4;
}

enum class Activation : uint8_t { kNone, kSlopes, kHardSwish };

// Where a kernel stores its sums, and what it does to them first: it adds the residual, clamps to the bounds, and then
// applies the activation.
struct Target {
  // Gives the part of the target that starts at a pixel and a channel.
  Target at(size_t pixel, size_t channel) const {
    Target part = *this;
    part.data += pixel * stride + channel * size_of(format);
    if (residual_channels > 0) part.residual += pixel * residual_stride + channel;
    part.residual_channels -= static_cast<int32_t>(channel);
    if (slopes != nullptr) part.slopes += channel;
    return part;
  }

  std::byte* data = nullptr;
  // The bytes from one pixel to the next.
  size_t stride = 0;
  const float* residual = nullptr;
  size_t residual_stride = 0;
  // The number of channels that have a residual. Nothing is added to later channels.
  int32_t residual_channels = 0;
  float min = Bounds().min;
  float max = Bounds().max;
  // The factor of each channel's negative values.
  const float* slopes = nullptr;
  // The byte that `min` is stored as, in the format kByte.
  uint8_t lowest = 0;
  Activation activation = Activation::kNone;
  Format format = Format::kFloat;
};

// Stores `count` pixels of sums, and writes nothing beyond them. Both the sums and the target are contiguous.
void store_sums(const float* sums, size_t count, size_t channels, const Target& target);

// Copies `size` bytes of each of `count` pixels to the target, and writes nothing beyond them.
void copy_pixels(const std::byte* from, size_t stride, size_t count, size_t size, const Target& target);

// The weights of a GEMM are packed in panels of this many columns. One step along the inner dimension takes 32 bits of
// a row: one float32, two int16 or four bytes. A panel has the initial sums, then its weights step by step. An integer
// panel ends with a Trailer.
inline constexpr size_t kPanel = 8;

struct Trailer {
  std::array<float, kPanel> scales;
  // These two serve rows with a dynamic range: the bias, and the negated sum of each column's weights.
  std::array<float, kPanel> biases;
  std::array<int32_t, kPanel> sums;
};

// kNarrow is float32 with up to four columns, which would leave half of a panel empty. Each column is stored whole, and
// padded to a multiple of four steps. kInt8 and kInt16 multiply rows of int16, and kBytes rows of bytes.
enum class WeightType : uint8_t { kFloat, kNarrow, kInt8, kInt16, kBytes };

constexpr size_t panel_size(WeightType type, size_t steps) {
  return kPanel * (4 + steps * (type == WeightType::kInt8 ? 2 : 4)) +
         (type <= WeightType::kNarrow ? 0 : sizeof(Trailer));
}

// How the processor's dot product of bytes reads a row, if it has one. The weights are always signed.
enum class ByteProducts : uint8_t { kNone, kSigned, kUnsigned };
ByteProducts byte_products();

// What an integer row has besides its elements.
struct RowTerms {
  // It is added to each of the row's sums, and makes up for a zero point of the weights.
  int32_t offset;
  int32_t zero_point;
  float scale;
};

struct Rows {
  Rows part(size_t first, size_t size) const {
    Rows some = *this;
    some.data += first * stride;
    some.count = size;
    if (terms != nullptr) some.terms += first;
    return some;
  }

  const std::byte* data = nullptr;
  size_t stride = 0;
  size_t count = 0;
  const RowTerms* terms = nullptr;
  // These say whether the terms' offsets count, and whether their zero points and scales do.
  bool has_offsets = false;
  bool is_dynamic = false;
  // Unless it is null, a row is not contiguous. It is then segments of equal length, which start at these offsets. The
  // first is 0.
  const size_t* starts = nullptr;
  size_t segment_steps = 0;
};

// Sets each offset to `factor` times the sum of the first `length` bytes of its row, as the dot product reads them.
void sum_bytes(const Rows& rows, size_t length, int32_t factor, RowTerms* terms);

struct Panels {
  const std::byte* data;
  WeightType type;
  size_t steps;
  size_t columns;
};

// Gives `count` columns from `first` on, which must be the start of a panel.
inline Panels columns_of(const Panels& panels, size_t first, size_t count) {
  return {panels.data + first / kPanel * panel_size(panels.type, panels.steps), panels.type, panels.steps, count};
}

// This many rows make whole tiles.
inline constexpr size_t kRowUnit = 24;

void multiply(const Rows& rows, const Panels& panels, const Target& target);

// Some engines do all the loads of a step before its products. A tile of over four rows then does not fit in x86's
// registers, which halves its speed. The results are the same either way.
void keep_tiles_low();

// Packs a matrix of 32-bit elements into panels whose initial sums are 0, and leaves any trailers as they are. Its rows
// are the panels' columns if `is_transposed`, and otherwise their steps.
void pack_matrix(const std::byte* from, size_t stride, bool is_transposed, const Panels& panels, std::byte* to);

// Sets each initial sum of a panel of bytes to `factor` times the sum of its column, plus `term`.
void sum_panel(std::byte* panel, size_t steps, uint32_t factor, uint32_t term);

// Whether a panel's weights are rounded to float16 before they are used. kPrecision only cuts them to 11 bits, which is
// quicker, and is the same if none can overflow and the subnormal ones are exact.
enum class Rounding : uint8_t { kNone, kPrecision, kFloat16 };

inline constexpr size_t kBiasSize = kPanel * sizeof(float);
inline constexpr size_t kPanelHeaderSize = kBiasSize + 8;
inline constexpr size_t kBlockHeaderSize = kPanel * (sizeof(float) + 1);

// A panel of block-quantized weights has the initial sums, its Rounding, and then its blocks. A block has a float32
// scale for each column, a byte for each zero point, and then vectors of eight 16-bit lanes. A lane holds the next few
// values of one column, from its low bits up. Values and zero points are made unsigned, and are in the order of columns
// 0, 4, 1, 5...
struct BlockLayout {
  size_t block_size(size_t count) const { return kBlockHeaderSize + (count * bits + 15) / 16 * 16; }
  size_t panel_size() const {
    return kPanelHeaderSize + steps / block * block_size(block) + (steps % block == 0 ? 0 : block_size(steps % block));
  }

  size_t steps = 0;
  // The steps in each block but perhaps the last.
  size_t block = 0;
  // Each value has 4 or 8 bits.
  size_t bits = 0;
};

// The rows are float32. `scratch` has room for one float panel.
void multiply_blocks(const Rows& rows, const std::byte* panels, const BlockLayout& layout, size_t columns,
                     const Target& target, std::byte* scratch);

// A depthwise filter reads rows of float32 pixels that have this many channels, which is one cache line.
inline constexpr size_t kSlice = 16;
inline constexpr size_t kSliceSize = kSlice * sizeof(float);

// One row of results, for the channels of one slice.
struct DepthwiseRow {
  // The input rows under the filter that are not padding. Each is padded at both ends, up to a whole tile.
  const float* const* rows;
  size_t row_count;
  // The number of taps that lie on the padding above those rows.
  size_t skipped_taps;
  // For each group of four channels, this has the bias and then `taps` weights.
  const float* weights;
  size_t taps;
  // The number of channels, rounded up to a multiple of 4.
  size_t channels;
  size_t width;
  // The filter's size, stride and dilation along the row.
  size_t filter_width;
  size_t stride;
  size_t dilation;
  // Unless it is null, each channel's sums are multiplied by one of these.
  const float* scales;
};

struct DepthwiseKernel {
  void (*run)(const DepthwiseRow& task, const Target& target);
  // The number of results in a tile.
  size_t tile;
};

DepthwiseKernel depthwise_kernel_for(size_t filter_width, size_t stride, size_t dilation, size_t width);

// Runs of `length` elements. Up to 16 bytes after each one may be overwritten.
struct Runs {
  std::byte* data;
  size_t stride;
  size_t count;
  size_t length;
  Format format;
};

// How bytes are read: the bits of `flip` are inverted. Unless they stay bytes, that makes them unsigned, and `zero` is
// then subtracted. Those that become float32 are multiplied by `scale` too.
struct Centering {
  uint8_t flip = 0;
  uint8_t zero = 0;
  float scale = 1;
};

// Copies and converts runs. The source is float32 for kFloat, and bytes for the other formats.
void copy_runs(const std::byte* from, size_t stride, Centering centering, const Runs& to);
// Fills runs with 32 bits, again and again.
void fill_runs(const Runs& runs, uint32_t pattern = 0);
// Adds runs of float32 to others, which may overlap each other. It writes nothing beyond them.
void add_runs(const float* from, size_t stride, const Runs& to);

// Gives the least and the largest of some floats and 0. Both are NaN unless all are finite.
Bounds range_of(const float* floats, size_t count);

// Quantizes floats as `quantize_row` does, and inverts the bits of `flip` in each byte. For the format kInt16 it then
// widens the bytes as unsigned. It writes a multiple of 16 elements.
void quantize(const float* floats, size_t count, const RowQuantization& plan, uint8_t flip, Format format,
              std::byte* to);

}  // namespace tensorlane::cpu::simd
