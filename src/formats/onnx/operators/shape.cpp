// Operators that read a tensor's shape, or give it another.
#include <algorithm>

#include "formats/onnx/operators/formulas.h"

namespace tensorlane::onnx {
namespace {

Value shape(Builder& b, const Operator& op) {
  const Shape& sizes = op.input(0).shape();
  const int64_t rank = std::ssize(sizes);
  const auto place = [&](int64_t at) { return std::clamp<int64_t>(at < 0 ? at + rank : at, 0, rank); };
  const int64_t start = place(op.get_int("start", 0));
  const Shape part = axes_between(sizes, start, std::max(start, place(op.get_int("end", rank))));
  return int64s(b, part, {std::ssize(part)});
}

Value size(Builder& b, const Operator& op) { return int64s(b, {op.input(0).count()}, {}); }

// A size of 0 is the input's on that axis, unless `allowzero` is set.
Value reshape(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  Shape sizes = op.ints(1);
  for (size_t axis = 0; axis < sizes.size() && !op.get_flag("allowzero"); ++axis) {
    if (sizes[axis] == 0) sizes[axis] = x.dim(static_cast<int64_t>(axis));
  }
  return b.reshape(x, sizes);
}

Value flatten(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  const int64_t axis = op.get_int("axis", 1);
  return flattened_at(b, x, std::cmp_equal(axis, x.rank()) ? x.rank() : resolve_axis(axis, x.rank()));
}

Value squeeze(Builder& b, const Operator& op) {
  const Ints axes = op.get_ints_or_input("axes", 1);
  const Value x = op.input(0);
  Shape sizes = x.shape();
  for (const int64_t axis : axes) {
    if (x.dim(axis) != 1) invalid("cannot squeeze axis ", axis, " of ", x.shape());
    sizes[resolve_axis(axis, x.rank())] = -1;
  }
  std::erase(sizes, axes.empty() ? 1 : -1);
  return b.reshape(x, sizes);
}

Value unsqueeze(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  Ints axes = op.get_ints_or_input("axes", 1);
  Shape sizes(x.rank() + axes.size(), -1);
  for (const int64_t axis : distinct_axes(axes, sizes.size())) sizes[axis] = 1;
  size_t next = 0;
  for (int64_t& each : sizes) each = each < 0 ? x.shape()[next++] : each;
  return b.reshape(x, sizes);
}

Value transpose(Builder& b, const Operator& op) {
  Ints order = op.get_ints("perm");
  if (order.empty()) {
    order = iota(op.input(0).rank());
    std::ranges::reverse(order);
  }
  return b.transpose(op.input(0), order);
}

// onnxruntime ignores the shapes of empty parts, and exporters rely on that.
Value concat(Builder& b, const Operator& op) {
  const Values all = op.inputs();
  Values filled = all;
  std::erase_if(filled, [](Value part) { return part.count() == 0; });
  return b.concat(filled.empty() ? all : filled, op.get_int("axis"));
}

struct Blocks {
  explicit Blocks(const Operator& op)
      : size(op.get_int("blocksize")), is_depth_first(op.get_choice("mode", {"DCR", "CRD"}) == 1) {
    if (size < 1 || size > INT16_MAX) malformed("the blocksize cannot be ", size);
  }

  // The order that takes the channels' form of the blocks to [batch, depth, height, block, width, block].
  Ints order() const { return is_depth_first ? Ints{0, 1, 4, 2, 5, 3} : Ints{0, 3, 4, 1, 5, 2}; }

  int64_t size;
  bool is_depth_first;
};

Value depth_to_space(Builder& b, const Operator& op) {
  const Blocks blocks(op);
  const auto [n, c, h, w] = op.input(0).dims<4>();
  const Shape cells{n, c / (blocks.size * blocks.size), h, blocks.size, w, blocks.size};
  const Value packed = b.reshape(op.input(0), permuted(cells, inverse_of(blocks.order())));
  return b.reshape(b.transpose(packed, blocks.order()), {n, cells[1], h * blocks.size, w * blocks.size});
}

Value space_to_depth(Builder& b, const Operator& op) {
  const Blocks blocks(op);
  const auto [n, c, h, w] = op.input(0).dims<4>();
  const Shape cells{n, c, h / blocks.size, blocks.size, w / blocks.size, blocks.size};
  const Value packed = b.transpose(b.reshape(op.input(0), cells), inverse_of(blocks.order()));
  return b.reshape(packed, {n, c * blocks.size * blocks.size, cells[2], cells[4]});
}

constexpr auto kOperators = std::to_array<Lowering>({
    {"Concat", concat},
    {"DepthToSpace", depth_to_space},
    {"Flatten", flatten},
    {"Reshape", reshape},
    {"Shape", shape, Lowering::kAsStored},
    {"Size", size, Lowering::kAsStored},
    {"SpaceToDepth", space_to_depth},
    {"Squeeze", squeeze},
    {"Transpose", transpose},
    {"Unsqueeze", unsqueeze},
});

}  // namespace

Family shape_operators() { return kOperators; }

}  // namespace tensorlane::onnx
