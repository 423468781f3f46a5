// Our own inner loops. This folder is compiled once for each kind of SIMD.
#pragma once

#include <cstddef>
#include <cstdint>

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
  float min = 0;
  float max = 0;
  // The factor of each channel's negative values.
  const float* slopes = nullptr;
  int32_t zero_point = 0;
  Activation activation = Activation::kNone;
  Format format = Format::kFloat;
};

// The weights of a GEMM are packed in panels of this many columns. One step along the inner dimension takes 32 bits of
// a row: one float32, or two int16. A panel has the initial sums, then its weights step by step. An integer panel ends
// with a float32 scale and offset for each column.
inline constexpr size_t kPanel = 8;

// kNarrow is float32 with one or two columns, for which a panel would be mostly empty. Each column is stored whole, and
// padded to a multiple of four steps.
enum class WeightType : uint8_t { kFloat, kNarrow, kInt8, kInt16 };

constexpr size_t panel_size(WeightType type, size_t steps) {
  return kPanel * ((type <= WeightType::kNarrow ? 4 : 12) + steps * (type == WeightType::kInt8 ? 2 : 4));
}

struct Rows {
  const std::byte* data = nullptr;
  size_t stride = 0;
  size_t count = 0;
  // If this is not null, it has a scale for each row's integer sums.
  const float* scales = nullptr;
};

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

void multiply(const Rows& rows, const Panels& panels, const Target& target);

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

// Whether the processor has int8 dot products. XNNPACK's int8 kernels are then faster than ours.
bool has_byte_products();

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
  // The filter's size and dilation along the row.
  size_t filter_width;
  size_t dilation;
};

struct DepthwiseKernel {
  void (*run)(const DepthwiseRow& task, const Target& target);
  // The number of results in a tile.
  size_t tile;
};

// The stride must be 1 or 2.
DepthwiseKernel depthwise_kernel_for(size_t filter_width, size_t stride, size_t dilation, size_t width);

// Runs of `length` elements. Up to 16 bytes after each one may be overwritten.
struct Runs {
  std::byte* data;
  size_t stride;
  size_t count;
  size_t length;
  Format format;
};

// How bytes are read: the bits of `flip` are inverted, which makes the bytes unsigned, and then `zero` is subtracted.
struct Centering {
  uint8_t flip = 0;
  uint8_t zero = 0;
  // Whether that has been done already, and the source holds the results as float32. They can only become kInt16.
  bool is_float = false;
};

// Copies and converts runs. The source is float32 for kFloat, and bytes for the other formats.
void copy_runs(const std::byte* from, size_t stride, Centering centering, const Runs& to);
void clear_runs(const Runs& runs);

// Quantizes a row as `quantize_row` does, but into the format kInt16. Returns the scale.
float quantize_centered(const float* row, size_t length, bool symmetric, int16_t* out);

// Stores a row of DynamicRange::kCentered as `quantize_row` does. Returns the zero point.
int32_t store_centered(const float* row, size_t length, int8_t* out);

}  // namespace tensorlane::cpu::simd
