#include "pixels/writer.h"

#include <algorithm>
#include <vector>

#include "base/float16.h"

namespace tensorlane::pixels {
namespace {

Pixel clamp(Pixel pixel, Pixel least, Pixel most) { return wasm_f32x4_pmin(wasm_f32x4_pmax(pixel, least), most); }

void convert_colours(const Encoding& encoding, std::span<Pixel> pixels) {
  const Pixel first = pixel_of(encoding.matrix[0]);
  const Pixel second = pixel_of(encoding.matrix[1]);
  const Pixel third = pixel_of(encoding.matrix[2]);
  const Pixel offset = pixel_of(encoding.matrix[3]);
  for (Pixel& pixel : pixels) {
    const Pixel colour = (first * pixel[0] + second * pixel[1]) + (third * pixel[2] + offset);
    pixel = wasm_i32x4_shuffle(colour, pixel, 0, 1, 2, 7);
  }
}

// Four channels keep the alpha, and fewer are blended with the colour behind.
void resolve_alpha(const Plan& plan, std::span<Pixel> pixels) {
  const Pixel behind = pixel_of(plan.encoding.behind);
  for (Pixel& pixel : pixels) {
    const float opacity = pixel[3] / 255;
    const Pixel colour = plan.target.channels == 4 && opacity > 0 ? pixel / opacity : pixel + (1 - opacity) * behind;
    pixel = wasm_i32x4_shuffle(colour, pixel, 0, 1, 2, 7);
  }
}

// `encode` gives the bits of each element, from the real numbers.
template <typename Stored, typename Encode>
void store(const Plan& plan, int x, int y, std::span<const Pixel> pixels, bool has_alpha, Encode encode) {
  const Target& target = plan.target;
  const auto step = static_cast<intptr_t>(target.column_step);
  const auto channel = static_cast<intptr_t>(target.channel_step);
  const auto channels = static_cast<int>(target.channels);
  const Pixel mean = pixel_of(plan.encoding.mean);
  const Pixel deviation = pixel_of(plan.encoding.deviation);
  const Pixel least = {0, 0, 0, has_alpha ? 0.0F : 255.0F};
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  auto* to = reinterpret_cast<Stored*>(static_cast<uintptr_t>(target.address));
  to += x * step + y * static_cast<intptr_t>(target.row_step);
  for (Pixel pixel : pixels) {
    pixel = clamp(pixel, least, splat(255));
    // The luma of ITU-R BT.601.
    if (channels == 1) pixel = splat(0.299F * pixel[0] + 0.587F * pixel[1] + 0.114F * pixel[2]);
    const v128_t bits = encode((pixel - mean) / deviation);
    to[0] = static_cast<Stored>(bits[0]);
    if (channels > 1) {
      to[channel] = static_cast<Stored>(bits[1]);
      to[2 * channel] = static_cast<Stored>(bits[2]);
    }
    if (channels > 3) to[3 * channel] = static_cast<Stored>(bits[3]);
    to += step;
  }
}

}  // namespace

void convert_row(const Plan& plan, std::span<Pixel> pixels, bool is_translucent) {
  if (plan.encoding.has_matrix != 0) convert_colours(plan.encoding, pixels);
  if (is_translucent) resolve_alpha(plan, pixels);
}

void write_row(const Plan& plan, int x, int y, std::span<const Pixel> pixels, bool has_alpha) {
  const Encoding& encoding = plan.encoding;
  const auto as_floats = [](Pixel reals) -> v128_t { return reals; };
  const auto as_halves = [](Pixel reals) {
    v128_t bits{};
    for (int lane = 0; lane < 4; ++lane) bits[lane] = Float16::narrow(reals[lane]).bits;
    return bits;
  };
  const Pixel zero_point = pixel_of(encoding.zero_point);
  // A tie rounds away from zero, as in `quantize`.
  const auto as_integers = [zero_point, scale = pixel_of(encoding.scale), least = splat(encoding.least),
                            most = splat(encoding.most)](Pixel reals) {
    const Pixel steps = reals / scale;
    const Pixel nearly_half = wasm_v128_or(wasm_v128_and(steps, splat(-0.0F)), splat(0x1.fffffep-2F));
    const Pixel nearest = wasm_f32x4_trunc(steps + nearly_half);
    return wasm_i32x4_trunc_sat_f32x4(clamp(nearest + zero_point, least, most));
  };
  switch (static_cast<Element>(plan.target.element)) {
    case Element::kFloat32: return store<int32_t>(plan, x, y, pixels, has_alpha, as_floats);
    case Element::kFloat16: return store<int16_t>(plan, x, y, pixels, has_alpha, as_halves);
    case Element::kInteger8: return store<int8_t>(plan, x, y, pixels, has_alpha, as_integers);
    case Element::kInteger16: return store<int16_t>(plan, x, y, pixels, has_alpha, as_integers);
    case Element::kInteger32: return store<int32_t>(plan, x, y, pixels, has_alpha, as_integers);
  }
}

void fill(const Plan& plan, const Quad& colour) {
  const std::vector<Pixel> row(static_cast<size_t>(plan.target.width), pixel_of(colour));
  for (int y = 0; y < plan.target.height; ++y) write_row(plan, 0, y, row, true);
}

}  // namespace tensorlane::pixels
