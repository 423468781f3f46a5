// Each row of the target blends the source's rows first, in integers, which suits bytes of any format. It then blends
// that row's columns, a pixel to a vector.
#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "pixels/sampling.h"
#include "pixels/writer.h"

namespace tensorlane::pixels {
namespace {

// The filter along one axis.
class Triangle {
 public:
  Triangle(const Span& span, double count)
      : span_(span), step_(span.length / count), radius_(std::max(step_, 1.0)), unit_(2 * count) {
    // At any power of two times this unit, the weights of a whole image are whole numbers, so they are exact. They must
    // fit 16 bits, and a blend of bytes must fit 32.
    const double limit = std::min(32767.0, 8e6 / (radius_ + 1));
    while (unit_ * radius_ > limit) unit_ /= 2;
    while (2 * unit_ * radius_ <= limit) unit_ *= 2;
  }

  // Gives the first of the source's pixels that the target's `index` reads, and the weights from there on.
  int taps(int index, std::vector<int>& weights) const {
    const double centre = std::clamp(span_.start + (index + 0.5) * step_, span_.first, span_.end) - 0.5;
    const auto first = static_cast<int>(std::max(std::floor(centre - radius_) + 1, std::floor(span_.first)));
    const auto end = static_cast<int>(std::min(std::ceil(centre + radius_), std::ceil(span_.end)));
    weights.resize(end - first);
    for (int tap = first; tap < end; ++tap) {
      const double part = std::min(tap + 1.0, span_.end) - std::max<double>(tap, span_.first);
      const double weight = unit_ * (radius_ - std::fabs(tap - centre)) * part;
      // A sliver of a pixel may be all that there is to read.
      weights[tap - first] = static_cast<int>(part < 1 ? std::ceil(weight) : std::nearbyint(weight));
    }
    return first;
  }

 private:
  Span span_;
  double step_;
  double radius_;
  double unit_;
};

int sum_of(const std::vector<int>& weights) {
  int sum = 0;
  for (const int weight : weights) sum += weight;
  return sum;
}

struct Columns {
  struct Taps {
    int first;
    int count;
  };
  // They count from `first`.
  std::vector<Taps> taps;
  // Those of each column follow one another, and add up to 1.
  std::vector<float> weights;
  int first = 0;
  int end = 0;
};

Columns columns_of(const Span& span, int width) {
  const Triangle triangle(span, width);
  Columns columns;
  std::vector<int> weights;
  // Two pixels share their chroma, so a row starts at an even one.
  columns.first = triangle.taps(0, weights) & ~1;
  for (int x = 0; x < width; ++x) {
    const int first = triangle.taps(x, weights);
    const auto count = static_cast<int>(weights.size());
    const auto sum = static_cast<float>(sum_of(weights));
    for (const int weight : weights) columns.weights.push_back(static_cast<float>(weight) / sum);
    columns.taps.push_back({first - columns.first, count});
    columns.end = std::max(columns.end, first + count);
  }
  return columns;
}

struct RowPair {
  const uint8_t* upper;
  const uint8_t* lower;
  // Both weights, as 16 bits each.
  int weights;
};

class RowBlender {
 public:
  // `shift` is 1 for a plane of half the height.
  void choose(const Plane& plane, int column, int first, const std::vector<int>& weights, int shift) {
    pairs_.clear();
    const int offset = column * static_cast<int>(plane.pixel_bytes);
    const auto count = static_cast<int>(weights.size());
    for (int tap = 0; tap < count; tap += 2) {
      const int next = std::min(tap + 1, count - 1);
      pairs_.push_back({plane.row((first + tap) >> shift) + offset, plane.row((first + next) >> shift) + offset,
                        weights[tap] | (next > tap ? weights[next] << 16 : 0)});
    }
  }

  // Blends up to 15 bytes more than it is asked to. Says whether every fourth byte was 255, but for those last ones.
  bool blend(int bytes, float* sums) const {
    v128_t common = wasm_i32x4_const_splat(-1);
    for (int at = 0; at < bytes; at += 16) {
      std::array<v128_t, 4> totals{};
      v128_t here = wasm_i32x4_const_splat(-1);
      for (const RowPair& pair : pairs_) {
        const v128_t upper = wasm_v128_load(pair.upper + at);
        const v128_t lower = wasm_v128_load(pair.lower + at);
        const v128_t weights = wasm_v128_load32_splat(&pair.weights);
        const v128_t left = wasm_i8x16_shuffle(upper, lower, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
        const v128_t right =
            wasm_i8x16_shuffle(upper, lower, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
        totals[0] += wasm_i32x4_dot_i16x8(wasm_u16x8_extend_low_u8x16(left), weights);
        totals[1] += wasm_i32x4_dot_i16x8(wasm_u16x8_extend_high_u8x16(left), weights);
        totals[2] += wasm_i32x4_dot_i16x8(wasm_u16x8_extend_low_u8x16(right), weights);
        totals[3] += wasm_i32x4_dot_i16x8(wasm_u16x8_extend_high_u8x16(right), weights);
        here &= upper & lower;
      }
      for (int part = 0; part < 4; ++part)
        wasm_v128_store(sums + at + 4 * part, wasm_f32x4_convert_i32x4(totals[part]));
      common &= here | wasm_i32x4_ge(wasm_i32x4_const(0, 4, 8, 12), wasm_i32x4_splat(bytes - at));
    }
    return wasm_i32x4_all_true(wasm_u32x4_ge(common, wasm_u32x4_const_splat(0xff000000)));
  }

  void blend_premultiplied(int count, Pixel* sums) const {
    for (int x = 0; x < count; ++x) {
      Pixel sum{};
      for (const RowPair& pair : pairs_) {
        const Pixel upper = premultiplied(widen(wasm_v128_load32_zero(pair.upper + 4 * x)));
        const Pixel lower = premultiplied(widen(wasm_v128_load32_zero(pair.lower + 4 * x)));
        sum += upper * static_cast<float>(pair.weights & 0xffff) + lower * static_cast<float>(pair.weights >> 16);
      }
      sums[x] = sum;
    }
  }

 private:
  std::vector<RowPair> pairs_;
};

// Makes pixels of a row of luma and one of chroma, whose two values alternate.
void join_planes(const float* luma, const float* chroma, int count, Pixel* pixels) {
  for (int x = 0; x < count; x += 4) {
    const v128_t lumas = wasm_v128_load(luma + x);
    const v128_t chromas = wasm_v128_load(chroma + x);
    const v128_t left = wasm_i64x2_shuffle(lumas, chromas, 0, 2);
    const v128_t right = wasm_i64x2_shuffle(lumas, chromas, 1, 3);
    pixels[x] = wasm_i32x4_shuffle(left, left, 0, 2, 3, 3);
    pixels[x + 1] = wasm_i32x4_shuffle(left, left, 1, 2, 3, 3);
    pixels[x + 2] = wasm_i32x4_shuffle(right, right, 0, 2, 3, 3);
    pixels[x + 3] = wasm_i32x4_shuffle(right, right, 1, 2, 3, 3);
  }
}

void interleave(const float* even, const float* odd, int count, float* both) {
  for (int x = 0; x < count; x += 4) {
    const v128_t evens = wasm_v128_load(even + x);
    const v128_t odds = wasm_v128_load(odd + x);
    wasm_v128_store(both + 2 * x, wasm_i32x4_shuffle(evens, odds, 0, 4, 1, 5));
    wasm_v128_store(both + 2 * x + 4, wasm_i32x4_shuffle(evens, odds, 2, 6, 3, 7));
  }
}

// A pixel of `sums` has `stride` values, and may be followed by any other.
void blend_columns(const Columns& columns, const float* sums, int stride, float divisor, Pixel* row) {
  const float* weight = columns.weights.data();
  for (const auto [first, count] : columns.taps) {
    const float* from = sums + first * stride;
    Pixel even{};
    Pixel odd{};
    int left = count;
    for (; left >= 2; left -= 2, weight += 2, from += 2 * stride) {
      even += weight[0] * static_cast<Pixel>(wasm_v128_load(from));
      odd += weight[1] * static_cast<Pixel>(wasm_v128_load(from + stride));
    }
    if (left > 0) even += *weight++ * static_cast<Pixel>(wasm_v128_load(from));
    *row++ = (even + odd) / divisor;
  }
}

}  // namespace

void resize(const Plan& plan, const Resize& spans) {
  const auto& [whole, blue, red] = plan.source.planes;
  const Columns columns = columns_of(spans.across, static_cast<int>(plan.target.width));
  const Triangle rows(spans.down, plan.target.height);
  const int count = columns.end - columns.first;
  const int half = (count + 1) / 2;
  const int stride = plan.source.is_yuv() ? 4 : static_cast<int>(whole.pixel_bytes);

  const int room = count + 32;
  std::vector<Pixel> pixels(room);
  std::vector<float> planes(4 * room);
  std::vector<Pixel> row(columns.taps.size());
  auto* sums = reinterpret_cast<float*>(pixels.data());
  std::vector<int> weights;
  RowBlender blender;
  for (int y = 0; y < plan.target.height; ++y) {
    const int first = rows.taps(y, weights);
    blender.choose(whole, columns.first, first, weights, 0);
    bool is_translucent = false;
    if (plan.source.is_yuv()) {
      float* luma = planes.data();
      float* chroma = luma + room;
      blender.blend(count, luma);
      blender.choose(blue, columns.first / 2, first, weights, 1);
      if (blue.pixel_bytes == 2) {
        blender.blend(2 * half, chroma);
      } else {
        blender.blend(half, chroma + room);
        blender.choose(red, columns.first / 2, first, weights, 1);
        blender.blend(half, chroma + 2 * room);
        interleave(chroma + room, chroma + 2 * room, half, chroma);
      }
      join_planes(luma, chroma, count, pixels.data());
    } else {
      is_translucent = !blender.blend(stride * count, sums) && plan.source.has_alpha != 0;
      if (is_translucent) blender.blend_premultiplied(count, pixels.data());
    }
    blend_columns(columns, sums, stride, static_cast<float>(sum_of(weights)), row.data());
    convert_row(plan, row, is_translucent);
    write_row(plan, 0, y, row, is_translucent);
  }
}

}  // namespace tensorlane::pixels
