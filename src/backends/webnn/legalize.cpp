#include "backends/webnn/legalize.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "graph/resize.h"
#include "passes/float_expansion.h"
#include "passes/rewrite.h"

namespace tensorlane::webnn {
namespace {

// Each overload gives the node's result before its bounds, or nothing to keep the node.
template <class Kind>
Value decompose(Builder& /*b*/, const Kind& /*kind*/, const Values& /*inputs*/, const Shape& /*shape*/) {
  return {};
}

Value decompose(Builder& b, const Unary& unary, const Values& inputs, const Shape& /*shape*/) {
  const Value x = inputs[0];
  const auto number = [&](double value) { return b.scalar(value, x.element()); };
  switch (unary.op) {
    case UnaryOp::kSquare: return b.mul(x, x);
    case UnaryOp::kRsqrt: return b.div(number(1), b.unary(UnaryOp::kSqrt, x));
    case UnaryOp::kGeluTanh: {
      const Value cubic = b.mul(x, b.add(number(1), b.mul(number(0.044715), b.mul(x, x))));
      return b.mul(x, b.unary(UnaryOp::kSigmoid, b.mul(number(std::sqrt(8 / std::numbers::pi)), cubic)));
    }
    default: return {};
  }
}

Value decompose(Builder& b, const Binary& binary, const Values& inputs, const Shape& shape) {
  if (binary.op == BinaryOp::kPrelu && inputs[0].shape() != shape) {
    return b.binary(BinaryOp::kPrelu, b.broadcast(inputs[0], shape), inputs[1]);
  }
  if (binary.op != BinaryOp::kSquaredDifference) return {};
  const Value difference = b.sub(inputs[0], inputs[1]);
  return b.mul(difference, difference);
}

// For each window along an axis, its size over the number of its taps that are not padding.
Reals padding_factors(const WindowAxis& axis, int64_t size, int64_t positions) {
  Reals factors;
  for (int64_t position = 0; position < positions; ++position) {
    const int64_t start = axis.source(position, 0);
    const int64_t inside = std::min(start + axis.size, size) - std::max<int64_t>(start, 0);
    factors.push_back(static_cast<double>(axis.size) / static_cast<double>(inside));
  }
  return factors;
}

// Chromium counts the padding of an average as zeros. Padding by hand and correcting for it is right everywhere.
Value decompose(Builder& b, const Pool2d& pool, const Values& inputs, const Shape& shape) {
  if (pool.op != PoolOp::kAverage || !pool.window.is_padded()) return {};
  const auto& [h, w, same] = pool.window;
  const Value x = inputs[0];
  const Value padded = b.pad(x, {{0, h.pad_before, w.pad_before, 0}, {0, h.pad_after, w.pad_after, 0}});
  Reals factors;
  for (const double row : padding_factors(h, x.dim(1), shape[1])) {
    for (const double column : padding_factors(w, x.dim(2), shape[2])) factors.push_back(row * column);
  }
  return b.mul(b.pool2d(padded, {pool.op, {{h.size, h.stride}, {w.size, w.stride}}}),
               b.constant(Tensor::of_reals({x.element(), {1, shape[1], shape[2], 1}}, factors)));
}

// Chromium refuses a padded transposed convolution, so the whole result is computed and then cut to size.
Value decompose(Builder& b, const ConvTranspose2d& conv, const Values& inputs, const Shape& shape) {
  const auto& [h, w, same] = conv.window;
  const int64_t height = (inputs[0].dim(1) - 1) * h.stride + h.extent();
  const int64_t width = (inputs[0].dim(2) - 1) * w.stride + w.extent();
  if (h.pad_before + w.pad_before == 0 && height == shape[1] && width == shape[2]) return {};
  const ConvTranspose2d whole{{{h.size, h.stride, h.dilation}, {w.size, w.stride, w.dilation}}};
  const Ints missing{0, std::max<int64_t>(h.pad_before + shape[1] - height, 0),
                     std::max<int64_t>(w.pad_before + shape[2] - width, 0), 0};
  const Value y = b.pad(b.conv_transpose2d(inputs[0], inputs[1], {}, whole, height, width), {Ints(4, 0), missing});
  const Value cut = b.slice(y, {{0, h.pad_before, w.pad_before, 0}, Ints(4, 1)}, shape);
  return inputs.size() > 2 ? b.add(cut, inputs[2]) : cut;
}

// WebNN samples at pixel centres only, and breaks ties between nearest pixels in another way.
Value decompose(Builder& b, const Resize& resize, const Values& inputs, const Shape& shape) {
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
Value decompose(Builder& b, const MatMul& matmul, const Values& inputs, const Shape& shape) {
  if (shape.size() == 2 || (!matmul.transpose_b && inputs.size() == 2)) return {};
  const Value product = b.matmul(inputs[0], matmul.transpose_b ? b.swap_last_axes(inputs[1]) : inputs[1]);
  return inputs.size() > 2 ? b.add(product, inputs[2]) : product;
}

Values decompose_node(Builder& b, const Node& node, const Values& inputs) {
  const Value y =
      std::visit([&](const auto& kind) { return decompose(b, kind, inputs, node.output().shape()); }, node.op);
  return y ? Values{b.clamp(y, node.bounds)} : copy_node(b, node, inputs);
}

// Chromium wants a filter of IHWO if there is one output for each of several groups, and otherwise one of OHWI. It
// would transpose any other itself, and mistake the axis of its scales.
Values reorder_filter(Builder& b, const Node& node, const Values& inputs) {
  const auto* conv = node.as<Conv2d>();
  if (conv == nullptr) return copy_node(b, node, inputs);
  const bool depthwise = conv->groups > 1 && conv->groups == inputs[0].dim(3) && conv->groups == node.output().dim(3);
  Conv2d reordered = *conv;
  reordered.layout = depthwise ? FilterLayout::kIhwo : FilterLayout::kOhwi;
  Values operands = inputs;
  if (reordered.layout != conv->layout) operands[1] = b.transpose(inputs[1], {3, 1, 2, 0});
  return b.emit(reordered, operands, {node.output().type()}, node.bounds);
}

Values dequantize_node(Builder& b, const Node& node, const Values& inputs) {
  const auto is_quantized = [](Value value) { return value.element().is_quantized(); };
  const bool mixed =
      inputs[0].element().is_real() && node.output().element().is_real() && inputs[0].dtype() != node.output().dtype();
  const bool expands =
      mixed || std::ranges::any_of(node.inputs, is_quantized) || std::ranges::any_of(node.outputs, is_quantized);
  const bool stays = node.as<Convert>() != nullptr || node.as<Reshape>() != nullptr || node.as<Opaque>() != nullptr;
  return expands && !stays ? expand_to_float(b, node, inputs) : copy_node(b, node, inputs);
}

}  // namespace

Graph legalize(const Graph& graph, Evaluator evaluator) {
  const Graph reordered = rewrite(graph, evaluator, reorder_filter);
  // From here on nothing is folded, so that the browser sees quantized weights as they are.
  return rewrite(rewrite(reordered, nullptr, dequantize_node), nullptr, decompose_node);
}

}  // namespace tensorlane::webnn
