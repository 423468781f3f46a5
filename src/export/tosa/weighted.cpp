// Translates convolutions and matrix multiplications.
#include <algorithm>

#include "base/error.h"
#include "export/tosa/site.h"
#include "export/tosa/window.h"

namespace tensorlane::tosa {
namespace {

// The operands that all of these layers take, and the requantization of their sums.
class Layer {
 public:
  explicit Layer(const Site& site)
      : site_(site),
        sums_(site.is_float()                     ? Type::FP32
              : site.input().type() == Type::INT8 ? Type::INT32
                                                  : Type::INT48) {}

  // Whether TOSA has the types. Only int8 can have a zero point, and only one for all channels.
  bool is_possible() const {
    if (site_.is_float()) return true;
    const auto& zeros = site_.element(1).quantization()->zero_points;
    if (size_of(site_.element(1).dtype()) > 1 || std::ranges::count(zeros, zeros[0]) != std::ssize(zeros)) return false;
    if (sums_ == Type::INT32) return true;
    const Value bias = site_.node.bias();
    return site_.input().type() == Type::INT16 && site_.element().zero_point() == 0 && (!bias || bias.is_constant());
  }

  Type sums() const { return sums_; }

  Term bias() const {
    const Value bias = site_.node.bias();
    const Shape shape{site_.shape().back()};
    if (!bias) return constant(site_.w, sums_, shape, Ints(shape[0]));
    if (sums_ != Type::INT48) return site_.is_float() ? site_.input(2) : site_.centered(2);
    const Ints values = read_integers(bias.constant().tensor());
    if (std::ranges::any_of(values, [](int64_t value) { return value >> 47 != value >> 63; }))
      unsupported("its bias does not fit TOSA's int48");
    return constant(site_.w, sums_, shape, values);
  }

  Term zero(size_t i) const { return constant(site_.w, site_.input(i).type(), {1}, {held_zero(site_.element(i))}); }

  Term emit(Code code, Term x, Term weights, Term bias, const Shape& shape, Attribute attribute) const {
    return site_.w.emit(code, {x, weights, bias, zero(0), zero(1)}, sums_, shape, attribute);
  }

  Term convolve(Code code, const FittedWindow& window, Term x, Term weights, Term bias, const Shape& shape) const {
    Writer& w = site_.w;
    // A depthwise convolution's attribute table has the same form.
    const auto attribute = fb::CreateConv2dAttribute(w.file(), w.list(window.padding), w.list(window.strides),
                                                     w.list(window.dilations), false, sums_);
    return emit(code, x, weights, bias, shape, attribute.Union());
  }

  // Requantizes and clamps the output channels from `first` on, which are the last axis of `sums`.
  Term finish(Term sums, int64_t first = 0) const {
    if (site_.is_float()) return site_.bounded(sums);
    const ElementType& weights = site_.element(1);
    std::vector<FixedPoint> factors;
    for (int64_t c = 0; c < (weights.is_per_channel() ? sums.shape().back() : 1); ++c)
      factors.push_back(output_factor(site_.element(), weights, site_.result(), first + c));
    const Value bias = site_.node.bias();
    if (sums_ == Type::INT48 && !has_wide_sums(DType::kInt16, bias ? bias.dtype() : DType::kInt64))
      sums = rescale(sums, FixedPoint(1.), Type::INT32);
    return requantize(sums, factors, site_.result(), site_.node.bounds);
  }

 private:
  const Site& site_;
  Type sums_;
};

// Multiplies by a matrix with a 1x1 convolution, which unlike MATMUL takes a bias, and int8 weights for an int16 input.
Term project(const Layer& layer, Term x, Term weights) {
  const int64_t units = weights.shape()[weights.rank() - 2];
  const int64_t depth = weights.shape().back();
  const Shape shape{element_count(x.shape()) / depth, 1, 1, units};
  const FittedWindow window(reshape(x, {shape[0], 1, 1, depth}), {}, shape);
  return layer.finish(
      layer.convolve(Code::CONV2D, window, window.image, reshape(weights, {units, 1, 1, depth}), layer.bias(), shape));
}

Term swap_last_axes(Term x) {
  Ints order = iota(x.rank());
  std::swap(order[x.rank() - 2], order.back());
  return transpose(x, order);
}

}  // namespace

Term compute(const Conv2d& conv, const Site& site) {
  const Layer layer(site);
  if (!layer.is_possible()) return {};
  const FittedWindow window(site.input(), conv.window, site.shape());
  const int64_t inputs = window.image.shape()[3] / conv.groups;
  const int64_t outputs = site.shape()[3] / conv.groups;
  const bool is_ohwi = conv.layout == FilterLayout::kOhwi;
  if (!is_ohwi || (inputs == 1 && conv.groups > 1)) {
    const Term filter = is_ohwi ? transpose(site.input(1), {3, 1, 2, 0}) : site.input(1);
    return layer.finish(layer.convolve(Code::DEPTHWISE_CONV2D, window, window.image,
                                       reshape(filter, joined(window.sizes, {conv.groups, outputs})), layer.bias(),
                                       site.shape()));
  }
  const Shape shape = joined(axes_between(site.shape(), 0, 3), {outputs});
  const Term bias = layer.bias();
  Terms parts;
  for (int64_t group = 0; group < conv.groups; ++group) {
    const int64_t first = group * outputs;
    const Term sums =
        layer.convolve(Code::CONV2D, window, slice_axis(window.image, 3, group * inputs, inputs),
                       slice_axis(site.input(1), 0, first, outputs), slice_axis(bias, 0, first, outputs), shape);
    parts.push_back(layer.finish(sums, first));
  }
  return concat(parts, 3);
}

Term compute(const ConvTranspose2d& conv, const Site& site) {
  const Layer layer(site);
  if (!layer.is_possible()) return {};
  const Term x = site.input();
  Term filter = site.input(1);
  Shape shape = site.shape();
  Ints starts(4);
  Ints padding;
  for (const size_t axis : {1, 2}) {
    const WindowAxis& along = axis == 1 ? conv.window.height : conv.window.width;
    if (along.dilation > 1) {
      // TOSA has no dilation here, so taps whose real value is 0 are put between the others.
      Ints taps(along.extent(), along.size);
      for (int64_t tap = 0; tap < along.size; ++tap) taps[tap * along.dilation] = tap;
      filter = gather(pad_axis(filter, axis, 0, 1, static_cast<double>(held_zero(site.element(1)))),
                      constant(site.w, Type::INT32, {along.extent()}, taps), axis);
    }
    // TOSA can crop less than a filter's length. Anything more is sliced away afterwards.
    const int64_t whole = (x.shape()[axis] - 1) * along.stride + along.extent();
    const int64_t before = std::max(-along.pad_before, 1 - along.extent());
    const int64_t after = std::max(along.pad_before + shape[axis] - whole, 1 - along.extent());
    padding = joined(padding, {before, after});
    starts[axis] = along.pad_before + before;
    shape[axis] = whole + before + after;
  }
  Writer& w = site.w;
  const auto attribute = fb::CreateTransposeConv2dAttribute(
      w.file(), w.list(padding), w.list({conv.window.height.stride, conv.window.width.stride}), false, layer.sums());
  const Term sums = layer.emit(Code::TRANSPOSE_CONV2D, x, filter, layer.bias(), shape, attribute.Union());
  return slice(layer.finish(sums), starts, site.shape());
}

Term compute(const MatMul& matmul, const Site& site) {
  const Layer layer(site);
  const Term a = site.input(0);
  const Term b = site.input(1);
  const bool is_one_matrix = count_between(b.shape(), 0, b.rank() - 2) == 1;
  const bool has_bias = static_cast<bool>(site.node.bias());
  if (is_one_matrix && (b->data || has_bias) && layer.is_possible())
    return reshape(project(layer, a, matmul.transpose_b ? b : swap_last_axes(b)), site.shape());

  // With int16, both operands are of that type and have no zero point, and nothing can be added to the sums.
  const bool is_wide = layer.sums() == Type::INT48;
  const bool fits = a.type() == Type::INT16 && b.type() != Type::INT32 && !has_bias &&
                    held_zero(site.element(0)) == 0 && held_zero(site.element(1)) == 0 &&
                    (b.type() == Type::INT16 ? !site.element(1).is_per_channel() : layer.is_possible());
  if (is_wide ? !fits : !layer.is_possible()) return {};
  const Shape batch = axes_between(site.shape(), 0, site.shape().size() - 2);
  const auto stacked = [&](Term x) {
    const Shape matrix = axes_between(x.shape(), x.rank() - 2);
    return reshape(broadcast(cast(x, a.type()), joined(batch, matrix)), joined({element_count(batch)}, matrix));
  };
  const Terms operands{stacked(a), stacked(matmul.transpose_b ? swap_last_axes(b) : b), layer.zero(0),
                       layer.zero(is_wide ? 0 : 1)};
  const Term sums = site.w.emit(Code::MATMUL, operands, layer.sums(),
                                joined({element_count(batch)}, axes_between(site.shape(), batch.size())));
  return reshape(layer.finish(has_bias ? sums + layer.bias() : sums), site.shape());
}

}  // namespace tensorlane::tosa
