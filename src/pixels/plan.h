// What JavaScript asks of the pixel kernels. js/entries/vision/sampling/kernels.ts writes these structures member by
// member, which is why each is a double. It has checked every size.
#pragma once

#include <wasm_simd128.h>

#include <array>
#include <cstdint>

namespace tensorlane::pixels {

// The values of one pixel, from 0 to 255. The fourth is alpha.
using Pixel = float __attribute__((vector_size(16), aligned(4)));
using Quad = std::array<double, 4>;

inline Pixel pixel_of(const Quad& quad) { return wasm_f32x4_make(quad[0], quad[1], quad[2], quad[3]); }

inline Pixel splat(float value) { return wasm_f32x4_splat(value); }

// The four bytes at the start of a vector.
inline Pixel widen(v128_t bytes) {
  return wasm_f32x4_convert_i32x4(wasm_u32x4_extend_low_u16x8(wasm_u16x8_extend_low_u8x16(bytes)));
}

// Colours are blended in this form, so that those of transparent pixels do not bleed.
inline Pixel premultiplied(Pixel pixel) {
  const float opacity = pixel[3] / 255;
  return pixel * Pixel{opacity, opacity, opacity, 1};
}

struct Plane {
  double address;
  double row_bytes;
  double pixel_bytes;

  const uint8_t* row(int y) const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<const uint8_t*>(static_cast<uintptr_t>(address)) + y * static_cast<intptr_t>(row_bytes);
  }
};

// Either the first plane has whole pixels, or it has luma and the other two have chroma at half the width and height.
// A vector may be read from any pixel, so there are spare bytes after the last.
struct Source {
  std::array<Plane, 3> planes;
  double has_alpha;

  bool is_yuv() const { return planes[0].pixel_bytes == 1; }
};

enum class Element : uint8_t { kFloat32, kFloat16, kInteger8, kInteger16, kInteger32 };

// A rectangle of a tensor. Its steps count elements and may be negative, so it can be turned or mirrored.
struct Target {
  double address;
  double width;
  double height;
  double column_step;
  double row_step;
  double channel_step;
  double channels;
  double element;
};

// The way from a source's values to a tensor's elements, in order.
struct Encoding {
  // The columns of an affine map to red, green and blue, if the source has other values.
  double has_matrix;
  std::array<Quad, 4> matrix;
  // The colour that shows through transparent pixels.
  Quad behind;
  Quad mean;
  Quad deviation;
  // Only integers have these.
  Quad scale;
  Quad zero_point;
  double least;
  double most;
};

// Along one axis, the target covers `length` pixels from `start` on, and may read what lies from `first` to `end`.
// A pixel that lies there only in part counts for that part.
struct Span {
  double start;
  double length;
  double first;
  double end;
};

struct Resize {
  Span across;
  Span down;
};

// The target's point (u, v) shows the source's (x, y) + u * across + v * down.
struct Warp {
  double x;
  double y;
  std::array<double, 2> across;
  std::array<double, 2> down;
  double source_width;
  double source_height;
  // Beyond the source, either its edge repeats or the target stays as it was.
  double repeats_edge;
  // Rounds as OpenCV's warp of bytes does: points to a thirty-second of a pixel, and colours to whole levels. An edge
  // that does not repeat then fades into `bars` over one pixel.
  double is_coarse;
  Quad bars;
};

struct Plan {
  Source source;
  Target target;
  Encoding encoding;
};

}  // namespace tensorlane::pixels
