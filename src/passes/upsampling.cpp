#include "passes/upsampling.h"

#include <algorithm>

namespace tensorlane {

bool has_separate_windows(const Node& node) {
  const auto* conv = node.as<ConvTranspose2d>();
  const auto tiles = [&](const WindowAxis& axis, int64_t i) {
    return axis.size == axis.stride && axis.dilation == 1 && axis.pad_before == 0 &&
           node.output().dim(i) == node.inputs[0].dim(i) * axis.size;
  };
  return conv != nullptr && tiles(conv->window.height, 1) && tiles(conv->window.width, 2) &&
         node.output().dtype() == DType::kFloat32 && std::ranges::all_of(node.inputs, [](Value input) {
           return input.dtype() == DType::kFloat32 && input.count() > 0;
         });
}

Values spread_pointwise(Builder& b, const Node& node, const Values& inputs) {
  const Value x = inputs[0];
  const auto [outputs, height, width, channels] = inputs[1].dims<4>();
  const Value filter = b.reshape(b.transpose(inputs[1], {1, 2, 0, 3}), {-1, 1, 1, channels});
  const Value bias = node.bias() ? b.reshape(b.broadcast(inputs[2], {height * width, outputs}), {-1}) : Value();
  const Value taps =
      b.reshape(b.conv2d(x, filter, bias, {}, {.bounds = node.bounds}), {-1, x.dim(2), height, width * outputs});
  return {b.reshape(b.transpose(taps, {0, 2, 1, 3}), node.output().shape())};
}

}  // namespace tensorlane
