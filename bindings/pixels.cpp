// The calls of the pixel kernels' wasm file, as `Exports` in js/entries/vision/sampling/kernels.ts. JavaScript takes
// its memory with `malloc`.
#include <emscripten/emscripten.h>

#include <cstddef>

#include "pixels/sampling.h"
#include "pixels/writer.h"

namespace tensorlane::pixels {
namespace {

template <typename Details>
struct Call {
  Plan plan;
  Details details;
};

}  // namespace

extern "C" {

EMSCRIPTEN_KEEPALIVE void fill_target(const Call<Quad>* call) { fill(call->plan, call->details); }

EMSCRIPTEN_KEEPALIVE void resize_source(const Call<Resize>* call) { resize(call->plan, call->details); }

EMSCRIPTEN_KEEPALIVE void warp_source(const Call<Warp>* call) { warp(call->plan, call->details); }

EMSCRIPTEN_KEEPALIVE bool is_opaque(const uint32_t* pixels, size_t count) {
  uint32_t common = ~0U;
  for (size_t index = 0; index < count; ++index) common &= pixels[index];
  return common >> 24 == 255;
}
}

}  // namespace tensorlane::pixels
