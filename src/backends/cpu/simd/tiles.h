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

// Where sums go, and what is done to them on the way: the residual is added, then come the bounds, then the activation.
struct Target {
  // The part from one pixel and channel on.
  Target at(size_t pixel, size_t channel) const {
    Target part = *this;
    part.data += pixel * stride + channel * size_of(format);
    if (residual_channels > 0) part.residual += pixel * residual_stride + channel;
    part.residual_channels -= static_cast<int32_t>(channel);
    if (slopes != nullptr) part.slopes += channel;
    return part;
  }

  std::byte* data = nullptr;
  // Bytes from one pixel to the next.
  size_t stride = 0;
  const float* residual = nullptr;
  size_t residual_stride = 0;
  // Later channels have nothing added.
  int32_t residual_channels = 0;
  float min = 0;
  float max = 0;
  // What each channel's negative values are multiplied by.
  const float* slopes = nullptr;
  int32_t zero_point = 0;
  Activation activation = Activation::kNone;
  Format format = Format::kFloat;
};

// The weights of a matrix product are packed in panels of this many columns. A step of the product takes 32 bits of a
// row: one float32, or two int16. A panel has the initial sums, then its weights step by step. An integer one ends with
// a float32 scale and offset for each column.
inline constexpr size_t kPanel = 8;

// kNarrow is float32 with one or two columns, for which a panel would be mostly empty. Each column is stored whole, and
// filled up to four steps.
enum class WeightType : uint8_t { kFloat, kNarrow, kInt8, kInt16 };

constexpr size_t panel_size(WeightType type, size_t steps) {
  return kPanel * ((type <= WeightType::kNarrow ? 4 : 12) + steps * (type == WeightType::kInt8 ? 2 : 4));
}

struct Rows {
  const std::byte* data = nullptr;
  size_t stride = 0;
  size_t count = 0;
  // If not null, each row's integer sums are multiplied by its own.
  const float* scales = nullptr;
};

struct Panels {
  const std::byte* data;
  WeightType type;
  size_t steps;
  size_t columns;
};

// `first` is the start of a panel.
inline Panels columns_of(const Panels& panels, size_t first, size_t count) {
  return {panels.data + first / kPanel * panel_size(panels.type, panels.steps), panels.type, panels.steps, count};
}

void multiply(const Rows& rows, const Panels& panels, const Target& target);

// Whether the processor multiplies bytes without widening them. XNNPACK's int8 kernels are then the faster ones.
bool has_byte_products();

// A depthwise filter reads rows of float32 pixels that have this many channels, which is one cache line.
inline constexpr size_t kSlice = 16;
inline constexpr size_t kSliceSize = kSlice * sizeof(float);

// One row of results, for the channels of one slice.
struct DepthwiseRow {
  // Those under the filter that are not padding. They are padded at both ends, up to a whole tile.
  const float* const* rows;
  size_t row_count;
  // The taps that lie on padding above those rows.
  size_t skipped_taps;
  // For each four channels: the bias, then `taps` weights.
  const float* weights;
  size_t taps;
  // Rounded up to fours.
  size_t channels;
  size_t width;
  // Of the filter, along the row.
  size_t filter_width;
  size_t dilation;
};

struct DepthwiseKernel {
  void (*run)(const DepthwiseRow& task, const Target& target);
  // In results.
  size_t tile;
};

// The stride is 1 or 2.
DepthwiseKernel depthwise_kernel_for(size_t filter_width, size_t stride, size_t dilation, size_t width);

// Runs of `length` elements. Up to 16 bytes after each one may be overwritten.
struct Runs {
  std::byte* data;
  size_t stride;
  size_t count;
  size_t length;
  Format format;
};

// How bytes are read: the bits of `flip` are inverted, which makes them unsigned, and then `zero` is taken away.
struct Centering {
  uint8_t flip = 0;
  uint8_t zero = 0;
};

// kFloat comes from float32, and the other formats from bytes.
void copy_runs(const std::byte* from, size_t stride, Centering centering, const Runs& to);
void clear_runs(const Runs& runs);

// As `quantize_row` does, but as kInt16. Returns the scale.
float quantize_centered(const float* row, size_t length, bool symmetric, int16_t* out);

}  // namespace tensorlane::cpu::simd
