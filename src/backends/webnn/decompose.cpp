#include "backends/webnn/decompose.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "graph/resize.h"
#include "passes/rewrite.h"

namespace tensorlane::webnn {
namespace {

// Each overload gives the node's result before its bounds, or nothing to keep the node.
template <class Kind>
Value decompose(Builder& /*b*/, const Kind& /*kind*/, const Values& /*inputs*/, const TensorType& /*type*/) {
  return {};
}

Value decompose(Builder& b, const Unary& unary, const Values& inputs, const TensorType& /*type*/) {
  const Value x = inputs[0];
  const auto number = [&](double value) { return b.scalar(value, x.element()); };
  switch (unary.op) {
    case UnaryOp::kSquare: return b.mul(x, x);
    case UnaryOp::kRsqrt: return b.div(number(1), b.unary(UnaryOp::kSqrt, x));
    // Chromium takes the exponential of the input, which overflows.
    case UnaryOp::kSoftplus:
      return b.add(b.clamp(x, {.min = 0}), b.unary(unary, b.unary(UnaryOp::kNeg, b.unary(UnaryOp::kAbs, x))));
    case UnaryOp::kGeluTanh: {
      const Value cubic = b.mul(x, b.add(number(1), b.mul(number(0.044715), b.mul(x, x))));
      return b.mul(x, b.unary(UnaryOp::kSigmoid, b.mul(number(std::sqrt(8 / std::numbers::pi)), cubic)));
    }
    default: return {};
  }
}

// Chromium crashes on a comparison that broadcasts over five axes.
Value compare(Builder& b, BinaryOp op, const Values& inputs, const Shape& shape) {
  if (shape.size() <= 4) return b.binary(op, inputs[0], inputs[1]);
  const auto flat = [&](Value x) { return b.reshape(b.broadcast(x, shape), {-1}); };
  return b.reshape(b.binary(op, flat(inputs[0]), flat(inputs[1])), shape);
}

Value decompose(Builder& b, const Binary& binary, const Values& inputs, const TensorType& type) {
  if (is_comparison(binary.op)) return compare(b, binary.op, inputs, type.shape);
  if (binary.op == BinaryOp::kPrelu) return b.binary(BinaryOp::kPrelu, b.broadcast(inputs[0], type.shape), inputs[1]);
  if (binary.op != BinaryOp::kSquaredDifference) return {};
  const Value difference = b.sub(inputs[0], inputs[1]);
  return b.mul(difference, difference);
}

Value decompose(Builder& b, const Convert& /*convert*/, const Values& inputs, const TensorType& type) {
  if (type.dtype() != DType::kBool) return {};
  const Value x = size_of(inputs[0].dtype()) == 1 ? b.convert(inputs[0], DType::kInt32) : inputs[0];
  return compare(b, BinaryOp::kNotEqual, {x, b.scalar(0, x.element())}, type.shape);
}

// Chromium fails on more than six axes, so neighbours that fare alike become one.
Value decompose(Builder& b, const Reduce& reduce, const Values& inputs, const TensorType& type) {
  if (inputs[0].rank() <= 6) return {};
  Shape sizes;
  Ints axes;
  for (int64_t axis = 0; axis < std::ssize(inputs[0].shape()); ++axis) {
    const bool is_reduced = std::ranges::count(reduce.axes, axis) > 0;
    if (axis == 0 || is_reduced != (std::ranges::count(reduce.axes, axis - 1) > 0)) {
      if (is_reduced) axes.push_back(std::ssize(sizes));
      sizes.push_back(1);
    }
    sizes.back() *= inputs[0].dim(axis);
  }
  return b.reshape(b.reduce(reduce.op, b.reshape(inputs[0], sizes), axes, false), type.shape);
}

// With three axes, which every context takes.
Value decompose(Builder& b, const Gather& gather, const Values& inputs, const TensorType& type) {
  if (gather.batch_axes > 0 || (inputs[1].rank() == 1 && type.shape.size() <= 4)) return {};
  const auto [outer, size, inner] = AxisSplit(inputs[0].shape(), gather.axis);
  return b.reshape(
      b.gather(b.reshape(inputs[0], {outer, size, inner}), b.reshape(inputs[1], {-1}), Gather{1, 0, gather.rule}),
      type.shape);
}

// Chromium cancels the transposes on both sides of a softmax, and so changes its axis. Reshapes keep them apart.
Value decompose(Builder& b, const Softmax& softmax, const Values& inputs, const TensorType& type) {
  const Shape rows = type.shape.size() == 2 ? joined({1}, type.shape) : Shape{-1, type.shape.back()};
  return b.reshape(b.softmax(b.reshape(inputs[0], rows), {}, softmax.denormals), type.shape);
}

// Chromium has no dilated pools, but a convolution can average too.
Value average(Builder& b, Value x, const Window& window) {
  if (window.height.dilation * window.width.dilation == 1) return b.pool2d(x, {PoolOp::kAverage, window});
  const TensorType type{x.element(), {1, window.height.size, window.width.size, x.dim(3)}};
  const Reals shares(type.count(), 1 / static_cast<double>(window.height.size * window.width.size));
  const Conv2d conv{window, x.dim(3), x.dim(3) > 1 ? FilterLayout::kIhwo : FilterLayout::kOhwi};
  return b.conv2d(x, b.constant(Tensor::of_reals(type, shares)), {}, conv);
}

// For each window along an axis, its size over the number of its taps that are not padding.
Reals padding_factors(const WindowAxis& axis, int64_t size, int64_t positions) {
  Reals factors;
  for (int64_t position = 0; position < positions; ++position) {
    const int64_t inside = axis.taps_inside(position, size);
    factors.push_back(static_cast<double>(axis.size) / static_cast<double>(inside));
  }
  return factors;
}

// Chromium counts the padding of an average as zeros. Padding by hand and correcting for it is right everywhere.
Value decompose(Builder& b, const Pool2d& pool, const Values& inputs, const TensorType& type) {
  const Shape& shape = type.shape;
  if (pool.op != PoolOp::kAverage) return {};
  if (!pool.window.is_padded()) return average(b, inputs[0], pool.window);
  const auto& [h, w, same] = pool.window;
  const Value x = inputs[0];
  const Value padded = b.pad(x, {{0, h.pad_before, w.pad_before, 0}, {0, h.pad_after, w.pad_after, 0}});
  Reals factors;
  for (const double row : padding_factors(h, x.dim(1), shape[1])) {
    for (const double column : padding_factors(w, x.dim(2), shape[2])) factors.push_back(row * column);
  }
  return b.mul(average(b, padded, {{h.size, h.stride, h.dilation}, {w.size, w.stride, w.dilation}}),
               b.constant(Tensor::of_reals({x.element(), {1, shape[1], shape[2], 1}}, factors)));
}

// Puts zeros between the taps of a filter, along one axis.
Value spread_taps(Builder& b, Value filter, size_t axis, const WindowAxis& window) {
  if (window.dilation == 1) return filter;
  const auto [outer, size, inner] = AxisSplit(filter.shape(), axis);
  Shape shape = filter.shape();
  shape[axis] *= window.dilation;
  const Value spread = b.pad(b.reshape(filter, {outer * size, 1, inner}), {Ints(3), {0, window.dilation - 1, 0}});
  return b.slice_axis(b.reshape(spread, shape), static_cast<int64_t>(axis), 0, window.extent());
}

// Chromium refuses dilations and padding here, so the whole result is computed and then cut to size.
Value decompose(Builder& b, const ConvTranspose2d& conv, const Values& inputs, const TensorType& type) {
  const Shape& shape = type.shape;
  const auto& [h, w, same] = conv.window;
  const int64_t height = (inputs[0].dim(1) - 1) * h.stride + h.extent();
  const int64_t width = (inputs[0].dim(2) - 1) * w.stride + w.extent();
  if (h.dilation * w.dilation == 1 && h.pad_before + w.pad_before == 0 && height == shape[1] && width == shape[2])
    return {};
  const ConvTranspose2d whole{{{h.extent(), h.stride}, {w.extent(), w.stride}}};
  const Value filter = spread_taps(b, spread_taps(b, inputs[1], 1, h), 2, w);
  const Ints missing{0, std::max<int64_t>(h.pad_before + shape[1] - height, 0),
                     std::max<int64_t>(w.pad_before + shape[2] - width, 0), 0};
  const Value y = b.pad(b.conv_transpose2d(inputs[0], filter, {}, whole, height, width), {Ints(4, 0), missing});
  const Value cut = b.slice(y, {{0, h.pad_before, w.pad_before, 0}, Ints(4, 1)}, shape);
  return inputs.size() > 2 ? b.add(cut, inputs[2]) : cut;
}

// WebNN samples at pixel centres only, and breaks ties between nearest pixels in another way.
Value decompose(Builder& b, const Resize& resize, const Values& inputs, const TensorType& type) {
  const Shape& shape = type.shape;
  if (resize.linear && resize.half_pixel && !resize.align_corners) return {};
  Value x = inputs[0];
  for (const int axis : {1, 2}) {
    Ints low;
    Ints high;
    Reals weights;
    for (const ResizeTap& tap : resize_taps(resize, x.dim(axis), shape[axis])) {
      low.push_back(tap.low);
      high.push_back(tap.high);
      weights.push_back(tap.weight);
    }
    const Value base = b.gather(x, b.indices(low), axis);
    if (!resize.linear) {
      x = base;
      continue;
    }
    Shape along(4, 1);
    along[axis] = shape[axis];
    const Value rise = b.sub(b.gather(x, b.indices(high), axis), base);
    x = b.add(base, b.mul(rise, b.constant(Tensor::of_reals({x.element(), along}, weights))));
  }
  return x;
}

// `gemm` takes a transposed matrix and a bias, but only at rank 2.
Value decompose(Builder& b, const MatMul& matmul, const Values& inputs, const TensorType& type) {
  const Shape& shape = type.shape;
  if (shape.size() == 2 || (!matmul.transpose_b && inputs.size() == 2)) return {};
  const Value product = b.matmul(inputs[0], matmul.transpose_b ? b.swap_last_axes(inputs[1]) : inputs[1]);
  return inputs.size() > 2 ? b.add(product, inputs[2]) : product;
}

// Contexts take 8-bit integers and truth values for few operators. These cannot overflow, so int32 serves as well.
bool is_better_in_int32(const Node& node) {
  if (size_of(node.inputs[0].dtype()) > 1 || node.inputs[0].element().is_quantized()) return false;
  if (const auto* binary = node.as<Binary>()) return is_comparison(binary->op);
  if (const auto* reduce = node.as<Reduce>()) return reduce->op == ReduceOp::kMax || reduce->op == ReduceOp::kMin;
  // Chromium remembers the scale that bytes were quantized by, and would rescale them as it joins them.
  if (node.as<Concat>() != nullptr)
    return node.output().dtype() == DType::kUint8 || node.output().dtype() == DType::kInt8;
  return node.as<Select>() != nullptr || node.as<Pad>() != nullptr;
}

Value in_int32(Builder& b, Node node) {
  const TensorType type = node.output().type();
  for (Value& input : std::span(node.inputs).first(node.as<Select>() != nullptr ? 2 : node.inputs.size()))
    input = b.convert(input, DType::kInt32);
  if (const auto* binary = node.as<Binary>()) return compare(b, binary->op, node.inputs, type.shape);
  const Value wide = b.emit(node.op, node.inputs, {{DType::kInt32, type.shape}}, node.bounds)[0];
  return b.reinterpret(b.convert(wide, type.dtype() == DType::kBool ? DType::kUint8 : type.dtype()), type);
}

}  // namespace

Values decompose_node(Builder& b, const Node& node, const Values& inputs) {
  if (is_better_in_int32(node)) return {in_int32(b, {node.op, inputs, node.outputs, node.bounds, {}})};
  Value y = std::visit([&](const auto& kind) { return decompose(b, kind, inputs, node.output().type()); }, node.op);
  if (!y && (node.bounds.is_open() || is_float(node.output().dtype()))) return copy_node(b, node, inputs);
  if (!y) y = b.emit(node.op, inputs, {node.output().type()})[0];
  if (is_float(y.dtype())) return {b.clamp(y, node.bounds)};
  if (std::isfinite(node.bounds.min)) y = b.binary(BinaryOp::kMax, y, b.scalar(node.bounds.min, y.element()));
  return {std::isfinite(node.bounds.max) ? b.binary(BinaryOp::kMin, y, b.scalar(node.bounds.max, y.element())) : y};
}

}  // namespace tensorlane::webnn
