// Each row finds its points four at a time, and then reads and blends the pixels around them.
#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "pixels/sampling.h"
#include "pixels/writer.h"

namespace tensorlane::pixels {
namespace {

// One number for each of four neighbouring pixels.
using Four = Pixel;

struct Range {
  double first;
  double end;
};

// Narrows a range of columns to those at which `start + column * step` is from 0 to before `size`.
Range within(Range range, double start, double step, double size) {
  if (step == 0) return start >= 0 && start < size ? range : Range{0, 0};
  const double first = step > 0 ? std::ceil(-start / step) : std::floor((size - start) / step) + 1;
  const double end = step > 0 ? std::ceil((size - start) / step) : std::floor(-start / step) + 1;
  return {std::max(range.first, first), std::min(range.end, end)};
}

// Where a row's points lie along one axis of the source. Each list has room for a multiple of four.
struct Places {
  // The pixel before the point, and how far the point is from its centre towards the next one's.
  std::vector<int> pixels;
  std::vector<float> fractions;
  // How far the point lies beyond the centre of the first or of the last pixel.
  std::vector<float> beyond;

  explicit Places(size_t room) : pixels(room), fractions(room), beyond(room) {}

  // The points count from the first pixel's centre.
  void find(float start, float step, float last, bool is_coarse, size_t count) {
    Four columns = {0, 1, 2, 3};
    for (size_t at = 0; at < count; at += 4, columns += 4) {
      Four points = start + columns * step;
      if (is_coarse) points = static_cast<Four>(wasm_f32x4_nearest(points * 32)) * (1.0F / 32);
      const Four inside = wasm_f32x4_pmin(wasm_f32x4_pmax(points, Four{}), splat(last));
      const Four before = wasm_f32x4_floor(inside);
      // A whole number that is added to 2^23 lands in the low bits.
      wasm_v128_store(&pixels[at], wasm_i32x4_sub(before + 0x1p23F, splat(0x1p23F)));
      wasm_v128_store(&fractions[at], inside - before);
      wasm_v128_store(&beyond[at], wasm_f32x4_abs(points - inside));
    }
  }
};

template <typename Values, typename Fraction>
Values between(Values from, Values to, Fraction fraction) {
  return from + (to - from) * fraction;
}

struct Bytes {
  const uint8_t* data;
  int row;
  int pixel;

  explicit Bytes(const Plane& plane)
      : data(plane.row(0)), row(static_cast<int>(plane.row_bytes)), pixel(static_cast<int>(plane.pixel_bytes)) {}

  v128_t offsets(v128_t x, v128_t y) const { return y * row + x * pixel; }
};

// Says whether any pixel that it read was translucent. A neighbour that has no weight is not read.
template <bool kPremultiplies>
bool sample_packed(const Source& source, const Places& x, const Places& y, std::span<Pixel> row) {
  const Bytes bytes(source.planes[0]);
  v128_t common = wasm_i32x4_const_splat(-1);
  const auto read = [&](int offset) {
    const v128_t stored = wasm_v128_load32_zero(bytes.data + offset);
    common &= stored;
    return kPremultiplies ? premultiplied(widen(stored)) : widen(stored);
  };
  for (size_t at = 0; at < row.size(); ++at) {
    const int corner = y.pixels[at] * bytes.row + x.pixels[at] * bytes.pixel;
    const int right = x.fractions[at] > 0 ? bytes.pixel : 0;
    const int down = y.fractions[at] > 0 ? bytes.row : 0;
    const Pixel across = wasm_v128_load32_splat(&x.fractions[at]);
    const Pixel top = between(read(corner), read(corner + right), across);
    const Pixel bottom = between(read(corner + down), read(corner + down + right), across);
    row[at] = between(top, bottom, static_cast<Pixel>(wasm_v128_load32_splat(&y.fractions[at])));
  }
  return source.has_alpha != 0 && wasm_u8x16_extract_lane(common, 3) != 255;
}

// Reads four bytes at each offset.
v128_t gather(const uint8_t* data, v128_t offsets) {
  v128_t words = wasm_v128_load32_zero(data + offsets[0]);
  words = wasm_v128_load32_lane(data + offsets[1], words, 1);
  words = wasm_v128_load32_lane(data + offsets[2], words, 2);
  return wasm_v128_load32_lane(data + offsets[3], words, 3);
}

Four first_bytes(v128_t words) { return wasm_f32x4_convert_i32x4(wasm_u32x4_shr(words << 24, 24)); }

// Chroma is that of the nearest pixel. It writes up to three pixels beyond the row.
void sample_yuv(const Source& source, const Places& x, const Places& y, std::span<Pixel> row) {
  const Bytes luma(source.planes[0]);
  const Bytes blue(source.planes[1]);
  const Bytes red(source.planes[2]);
  for (size_t at = 0; at < row.size(); at += 4) {
    const v128_t left = wasm_v128_load(&x.pixels[at]);
    const v128_t top = wasm_v128_load(&y.pixels[at]);
    const Four across = wasm_v128_load(&x.fractions[at]);
    const Four down = wasm_v128_load(&y.fractions[at]);
    const v128_t corners = luma.offsets(left, top);
    // At the right edge, the second byte is not the row's, but it has no weight.
    const v128_t upper = gather(luma.data, corners);
    const v128_t lower = gather(luma.data, corners + (wasm_f32x4_gt(down, Four{}) & luma.row));
    const Four lumas = between(between(first_bytes(upper), first_bytes(upper >> 8), across),
                               between(first_bytes(lower), first_bytes(lower >> 8), across), down);

    const v128_t column = (left - wasm_f32x4_gt(across, splat(0.5F))) >> 1;
    const v128_t line = (top - wasm_f32x4_gt(down, splat(0.5F))) >> 1;
    const Four blues = first_bytes(gather(blue.data, blue.offsets(column, line)));
    const Four reds = first_bytes(gather(red.data, red.offsets(column, line)));
    const v128_t first_two = wasm_i32x4_shuffle(lumas, blues, 0, 4, 1, 5);
    const v128_t last_two = wasm_i32x4_shuffle(lumas, blues, 2, 6, 3, 7);
    const v128_t first_reds = wasm_i32x4_shuffle(reds, reds, 0, 0, 1, 1);
    const v128_t last_reds = wasm_i32x4_shuffle(reds, reds, 2, 2, 3, 3);
    Pixel* to = &row[at];
    to[0] = wasm_i64x2_shuffle(first_two, first_reds, 0, 2);
    to[1] = wasm_i64x2_shuffle(first_two, first_reds, 1, 3);
    to[2] = wasm_i64x2_shuffle(last_two, last_reds, 0, 2);
    to[3] = wasm_i64x2_shuffle(last_two, last_reds, 1, 3);
  }
}

void fade_edges(const Places& x, const Places& y, Pixel bars, std::span<Pixel> row) {
  for (size_t at = 0; at < row.size(); ++at) {
    const float shown = (1 - x.beyond[at]) * (1 - y.beyond[at]);
    if (shown < 1) row[at] = between(bars, row[at], shown);
  }
}

}  // namespace

void warp(const Plan& plan, const Warp& map) {
  const size_t room = static_cast<size_t>(plan.target.width) + 3;
  std::vector<Pixel> pixels(room);
  Places x(room);
  Places y(room);
  const bool is_coarse = map.is_coarse != 0;
  for (int line = 0; line < plan.target.height; ++line) {
    const auto centre = [&](int axis, double column) {
      return (axis == 0 ? map.x : map.y) + (column + 0.5) * map.across[axis] + (line + 0.5) * map.down[axis];
    };
    Range range{0, plan.target.width};
    if (map.repeats_edge == 0) {
      const double margin = is_coarse ? 0.5 : 0;
      range = within(range, centre(0, 0) + margin, map.across[0], map.source_width + 2 * margin);
      range = within(range, centre(1, 0) + margin, map.across[1], map.source_height + 2 * margin);
    }
    if (range.first >= range.end) continue;
    const std::span row(pixels.data(), static_cast<size_t>(range.end - range.first));
    x.find(centre(0, range.first) - 0.5, map.across[0], map.source_width - 1, is_coarse, row.size());
    y.find(centre(1, range.first) - 0.5, map.across[1], map.source_height - 1, is_coarse, row.size());

    bool is_translucent = false;
    if (plan.source.is_yuv()) {
      sample_yuv(plan.source, x, y, row);
    } else {
      is_translucent = sample_packed<false>(plan.source, x, y, row) && sample_packed<true>(plan.source, x, y, row);
    }
    convert_row(plan, row, is_translucent);
    if (is_coarse && map.repeats_edge == 0) fade_edges(x, y, pixel_of(map.bars), row);
    if (is_coarse) {
      for (Pixel& pixel : row) pixel = wasm_f32x4_floor(pixel + 0.5F);
    }
    write_row(plan, static_cast<int>(range.first), line, row, is_translucent);
  }
}

}  // namespace tensorlane::pixels
