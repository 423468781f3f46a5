#include "passes/patches.h"

#include <algorithm>

#include "ops/windows.h"

namespace tensorlane {
namespace {

constexpr double kMostPatchElements = 1 << 26;

Value multiply(Builder& b, const Conv2d& conv, Value x, Value filter, const Shape& shape) {
  const auto& [down, across, same] = conv.window;
  const int64_t groups = conv.groups;
  // This is [batch, rows, taps down, columns, taps across, channels].
  const Value taps = gather_taps(b, gather_taps(b, x, 2, across, shape[2], 0), 1, down, shape[1], 0);
  if (conv.layout == FilterLayout::kIhwo && shape[3] == groups) {
    const Value products = b.mul(taps, b.reshape(filter, {down.size, 1, across.size, groups}));
    return b.reduce(ReduceOp::kSum, b.reduce(ReduceOp::kSum, products, {2}, false), {3}, false);
  }
  const Value grouped = b.reshape(taps, {-1, down.size, shape[2], across.size, groups, x.dim(3) / groups});
  const int64_t depth = filter.count() / shape[3];
  const Value patches = b.reshape(b.transpose(grouped, {4, 0, 2, 1, 3, 5}), {groups, -1, depth});
  if (conv.layout == FilterLayout::kIhwo) filter = b.transpose(filter, {3, 1, 2, 0});
  const Value sums = b.matmul(patches, b.reshape(filter, {groups, -1, depth}), {}, {true});
  return b.reshape(b.transpose(sums, {1, 0, 2}), shape);
}

}  // namespace

bool suits_patches(const Node& node) {
  const auto* conv = node.as<Conv2d>();
  const auto is_floats = [](Value x) { return x.dtype() == DType::kFloat32 && x.count() > 0; };
  if (conv == nullptr || !is_floats(node.output()) || !std::ranges::all_of(node.inputs, is_floats)) return false;
  if (node.inputs[1].is_constant()) return node.bias() && !node.bias().is_constant();
  const auto [batch, height, width, channels] = node.inputs[0].dims<4>();
  const auto rows = static_cast<double>(std::max(height + 1, node.output().dim(1) * conv->window.height.size));
  const auto columns = static_cast<double>(std::max(width + 1, node.output().dim(2) * conv->window.width.size));
  return static_cast<double>(batch * channels) * rows * columns <= kMostPatchElements;
}

Values multiply_patches(Builder& b, const Node& node, const Values& inputs) {
  const Conv2d& conv = *node.as<Conv2d>();
  const Value y = inputs[1].is_constant() ? b.conv2d(inputs[0], inputs[1], {}, conv)
                                          : multiply(b, conv, inputs[0], inputs[1], node.output().shape());
  return {node.bias() ? b.add(y, inputs[2], {.bounds = node.bounds}) : b.clamp(y, node.bounds)};
}

}  // namespace tensorlane
