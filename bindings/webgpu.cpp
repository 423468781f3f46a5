// The calls of the WebGPU planner's wasm file, as `Exports` in js/devices/webgpu/runtime/planner.ts.
#include <emscripten/emscripten.h>

#include <string>
#include <utility>

#include "backends/webgpu/planner/plan.h"
#include "failures.h"

namespace tensorlane {
namespace {

// The transcript on its way in, and then the reply on its way out.
std::string& message() {
  static std::string instance;
  return instance;
}

}  // namespace

extern "C" {

EMSCRIPTEN_KEEPALIVE char* reserve(size_t size) { return (message() = std::string(size, 0)).data(); }

// Gives the address of a plan as JSON, or of a JSON string that says what stands in its way.
EMSCRIPTEN_KEEPALIVE const char* plan(double max_binding_bytes, double max_buffer_bytes, int max_storage_buffers,
                                      bool has_subgroups, bool has_packed_dot) {
  const webgpu::Adapter adapter{static_cast<int64_t>(max_binding_bytes), static_cast<int64_t>(max_buffer_bytes),
                                max_storage_buffers, has_subgroups, has_packed_dot};
  const Json reply = catching([&] { return webgpu::make_plan(message(), adapter); },
                              [](ErrorCode /*code*/, const char* obstacle) { return Json(obstacle); });
  return (message() = reply.str()).c_str();
}
}

}  // namespace tensorlane
