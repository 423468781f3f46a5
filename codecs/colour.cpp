// Converts pixels to sRGB from a space that has three curves and a matrix, as a phone's photos do.
#include <wasm_simd128.h>

#include <span>

#include "host.h"

namespace codecs {

// For each channel and each of its 256 levels, `terms` has four floats: what that adds to the light of red, green and
// blue, and a zero. Light is counted in `steps`, and `levels` has the pixel value for each.
CODECS_EXPORT(convert_colours)
void convert_colours(Pixel* pixels, size_t count, const float* terms, const uint8_t* levels, int steps) {
  const auto term = [terms](int channel, int level) { return wasm_v128_load(terms + 4 * (256 * channel + level)); };
  // Adding this rounds a float, and leaves the whole number in its low bits.
  const v128_t rounder = wasm_f32x4_splat(0x1p23f), zero = wasm_f32x4_splat(0), most = wasm_f32x4_splat(steps);
  for (Pixel& pixel : std::span(pixels, count)) {
    const v128_t light = wasm_f32x4_add(wasm_f32x4_add(term(0, pixel.red), term(1, pixel.green)), term(2, pixel.blue));
    // In this order, a NaN from a damaged profile becomes zero.
    const v128_t step = wasm_f32x4_add(wasm_f32x4_pmin(most, wasm_f32x4_pmax(zero, light)), rounder);
    pixel.red = levels[wasm_u16x8_extract_lane(step, 0)];
    pixel.green = levels[wasm_u16x8_extract_lane(step, 2)];
    pixel.blue = levels[wasm_u16x8_extract_lane(step, 4)];
  }
}

}  // namespace codecs
