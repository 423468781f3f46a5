// Positions are computed in float32, as onnxruntime does: in double, one on a pixel's edge can pick its neighbour.
#include "graph/resize.h"

#include <algorithm>
#include <cmath>

#include "base/budget.h"
#include "formats/onnx/lowering.h"
#include "formats/onnx/operators/windows.h"

namespace tensorlane::onnx {
namespace {

// These three are in the order of their attributes' choices.
enum class Mode : uint8_t { kNearest, kLinear, kCubic };
enum class Mapping : uint8_t { kHalfPixel, kSymmetric, kPytorch, kCorners, kAsymmetric, kCenters, kCrop };
// The last is that of opsets before 11, which round up when they shrink and otherwise down.
enum class Rounding : uint8_t { kHalfDown, kHalfUp, kFloor, kCeil, kByScale };

struct Axis {
  int64_t input;
  int64_t output;
  float scale = 1;
  // The region to crop, as shares of the input.
  float start = 0;
  float end = 1;

  bool is_kept() const { return input == output && scale == 1 && start == 0 && end == 1; }
};

using Axes = std::vector<Axis>;

struct Method {
  explicit Method(const Operator& op)
      : mode(static_cast<Mode>(op.get_choice("mode", {"nearest", "linear", "cubic"}))),
        cubic_a(op.get_float("cubic_coeff_a", -0.75F)),
        antialias(op.get_flag("antialias")),
        excludes_outside(op.get_flag("exclude_outside")) {
    if (op.opset() < 11) return;
    mapping = static_cast<Mapping>(op.get_choice(
        "coordinate_transformation_mode", {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
                                           "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"}));
    rounding = static_cast<Rounding>(
        op.get_choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}));
  }

  // Gives where an output pixel lies in the input.
  float position(const Axis& axis, int64_t pixel) const {
    const auto i = static_cast<float>(pixel);
    const auto input = static_cast<float>(axis.input);
    const auto output = static_cast<float>(axis.output);
    const float center = (i + 0.5F) / axis.scale;
    switch (axis.is_kept() ? Mapping::kAsymmetric : mapping) {
      case Mapping::kHalfPixel: return center - 0.5F;
      case Mapping::kSymmetric:
        return static_cast<float>(input / 2 * (1 - output / (axis.scale * input)) + (i + 0.5) / axis.scale - 0.5);
      case Mapping::kPytorch: return output > 1 ? center - 0.5F : 0;
      case Mapping::kCorners: return output > 1 ? i * (input - 1) / (output - 1) : 0;
      case Mapping::kAsymmetric: return i / axis.scale;
      case Mapping::kCenters: return center;
      case Mapping::kCrop: break;
    }
    if (output == 1) return 0.5F * (axis.start + axis.end) * (input - 1);
    return axis.start * (input - 1) + i * (axis.end - axis.start) * (input - 1) / (output - 1);
  }

  int64_t nearest(const Axis& axis, int64_t pixel) const {
    const double at = position(axis, pixel);
    // As in onnxruntime, a position within a millionth of the middle between two pixels is a tie.
    const double half = rounding <= Rounding::kHalfUp ? 0.5 + 1e-6 : 0;
    const bool ceils = rounding == Rounding::kHalfDown || rounding == Rounding::kCeil ||
                       (rounding == Rounding::kByScale && axis.scale < 1);
    return inside(axis, ceils ? std::ceil(at - half) : std::floor(at + half));
  }

  static int64_t inside(const Axis& axis, double pixel) {
    return pixel > 0 ? static_cast<int64_t>(std::min(pixel, static_cast<double>(axis.input - 1))) : 0;
  }

  double weight(double distance) const {
    const double d = std::fabs(distance);
    if (mode == Mode::kLinear) return std::max(1 - d, 0.0);
    if (d <= 1) return ((cubic_a + 2) * d - (cubic_a + 3)) * d * d + 1;
    return d < 2 ? cubic_a * (((d - 5) * d + 8) * d - 4) : 0;
  }

  Mode mode;
  Mapping mapping = Mapping::kAsymmetric;
  Rounding rounding = Rounding::kByScale;
  double cubic_a;
  bool antialias;
  bool excludes_outside;
};

int64_t length_of(float length) {
  if (std::isnan(length) || length < 0 || length >= 0x1p31F) invalid("an axis cannot have the size ", double{length});
  return static_cast<int64_t>(length);
}

Axes read_axes(const Operator& op, const Method& method) {
  const Value x = op.input(0);
  Axes axes;
  for (const int64_t size : x.shape()) axes.push_back({size, size});
  const Ints chosen = op.has("axes") ? op.get_ints("axes") : iota(x.rank());
  const size_t count = chosen.size();
  const auto is_given = [&](size_t i) { return op.has_input(i) && op.input(i).count() > 0; };
  const size_t scales_at = op.opset() < 11 ? 1 : 2;
  const Reals scales = is_given(scales_at) ? op.reals(scales_at) : op.get_floats("scales");
  const Ints sizes = is_given(3) ? op.ints(3) : Ints();
  const Reals region = method.mapping == Mapping::kCrop && is_given(1) ? op.reals(1) : Reals();
  if (scales.empty() == sizes.empty()) malformed("there must be either scales or sizes");
  if (scales.size() + sizes.size() != count || (!region.empty() && region.size() != 2 * count))
    invalid("the scales, sizes or region do not match the ", count, " axes to resize");
  const size_t policy = op.get_choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  float common = policy == 1 ? HUGE_VALF : 0;
  for (size_t i = 0; i < count; ++i) {
    Axis& axis = axes[resolve_axis(chosen[i], x.rank())];
    const auto input = static_cast<float>(axis.input);
    if (sizes.empty()) {
      axis.scale = static_cast<float>(scales[i]);
      if (!(axis.scale > 0)) invalid("a scale cannot be ", scales[i]);
      axis.output = length_of(axis.scale * input);
    } else if (sizes[i] != axis.input) {
      if (sizes[i] < 0 || axis.input == 0) invalid("cannot resize ", x.shape(), " to ", sizes);
      axis.output = sizes[i];
      axis.scale = static_cast<float>(sizes[i]) / input;
    }
    common = policy == 1 ? std::min(common, axis.scale) : std::max(common, axis.scale);
    if (region.empty()) continue;
    axis.start = static_cast<float>(region[i]);
    axis.end = static_cast<float>(region[count + i]);
  }
  for (size_t i = 0; i < sizes.size() && policy != 0; ++i) {
    Axis& axis = axes[resolve_axis(chosen[i], x.rank())];
    axis.scale = common;
    axis.output = length_of(std::round(common * static_cast<float>(axis.input)));
  }
  return axes;
}

// Whether the graph's own node takes the same samples along an axis.
bool samples_alike(const Resize& node, const Method& method, const Axis& axis) {
  if (node.linear && ((method.antialias && axis.scale < 1) || method.mapping == Mapping::kCrop)) return false;
  int64_t i = 0;
  return std::ranges::all_of(resize_taps(node, axis.input, axis.output), [&](const ResizeTap& tap) {
    if (!node.linear) return tap.low == method.nearest(axis, i++);
    // The two formulas round differently.
    return std::fabs(tap.position - method.position(axis, i++)) <= 0x1p-22F * (1 + std::fabs(tap.position));
  });
}

Value resize_axis(Builder& b, Value x, int64_t at, const Axis& axis, const Method& method) {
  if (method.mode == Mode::kNearest) {
    Ints pixels = iota(axis.output);
    for (int64_t& pixel : pixels) pixel = method.nearest(axis, pixel);
    return b.gather(x, b.indices(pixels), at);
  }
  // Antialiasing stretches the filter.
  const double scale = method.antialias ? std::min<double>(axis.scale, 1) : 1;
  const int64_t reach = length_of(static_cast<float>(std::ceil((method.mode == Mode::kCubic ? 2 : 1) / scale)));
  const Shape shape{axis.output, 2 * reach};
  charge_work(16 * static_cast<double>(element_count(shape)));
  Ints pixels;
  Reals weights;
  for (int64_t i = 0; i < axis.output; ++i) {
    const double position = method.position(axis, i);
    double sum = 0;
    for (int64_t tap = 1 - reach; tap <= reach; ++tap) {
      const double pixel = std::floor(position) + static_cast<double>(tap);
      pixels.push_back(Method::inside(axis, pixel));
      const bool counts = !method.excludes_outside || static_cast<double>(pixels.back()) == pixel;
      sum += weights.emplace_back(counts ? method.weight((pixel - position) * scale) : 0);
    }
    for (double& weight : std::span(weights).last(2 * reach)) weight /= sum == 0 ? 1 : sum;
  }
  const Value factors =
      b.constant(Tensor::of_reals({x.element(), joined(shape, Shape(x.rank() - 1 - at, 1))}, weights));
  return b.reduce(ReduceOp::kSum, b.mul(b.gather(x, b.reshape(b.indices(pixels), shape), at), factors), {at + 1},
                  false);
}

Value resample(Builder& b, Value x, Axes axes, const Method& method) {
  const size_t rank = x.rank();
  const bool is_image = rank > 2 && axes[0].is_kept() && axes[1].is_kept();
  if (is_image) {
    x = to_image(b, x);
    axes.push_back(axes[1]);
    axes[1] = {1, 1};
    if (rank > 3) axes.erase(axes.begin() + 1);
  }
  const auto finish = [&](Value y) { return is_image ? from_image(b, y, rank) : y; };
  const bool linear = method.mode == Mode::kLinear;
  for (const Resize node : {Resize{linear, false, true}, Resize{linear, true, false}, Resize{linear, false, false}}) {
    if (x.rank() == 4 && method.mode != Mode::kCubic && axes[0].is_kept() && axes[3].is_kept() &&
        samples_alike(node, method, axes[1]) && samples_alike(node, method, axes[2]))
      return finish(b.resize(x, node, axes[1].output, axes[2].output));
  }
  // The later an axis is, the shorter are the runs to copy. So it is resized while the others are at their smallest.
  const int64_t count = std::ssize(axes);
  for (int64_t turn = 0; turn < 2 * count; ++turn) {
    const bool shrinks = turn < count;
    const int64_t at = shrinks ? turn : 2 * count - 1 - turn;
    if (!axes[at].is_kept() && shrinks == (axes[at].output < axes[at].input))
      x = resize_axis(b, x, at, axes[at], method);
  }
  return finish(x);
}

Value resize(Builder& b, const Operator& op) {
  const Method method(op);
  const Value x = op.input(0);
  const Axes axes = read_axes(op, method);
  TensorType type{x.element(), {}};
  for (const Axis& axis : axes) type.shape.push_back(axis.output);
  if (type.byte_size() == 0) return b.zeros(type);
  for (const int64_t size : type.shape) charge_work(64 * static_cast<double>(size));
  if (std::ranges::all_of(axes, &Axis::is_kept)) return x;
  const bool rounds = method.mode != Mode::kNearest && !x.element().is_real();
  Value y =
      resample(b, rounds ? b.convert(x, size_of(x.dtype()) > 2 ? DType::kFloat64 : DType::kFloat32) : x, axes, method);
  if (rounds) y = b.convert(b.unary(UnaryOp::kRoundEven, y), x.element());
  for (size_t at = 0; at < axes.size() && method.mapping == Mapping::kCrop; ++at) {
    Ints outside = iota(axes[at].output);
    for (int64_t& pixel : outside) {
      const float position = method.position(axes[at], pixel);
      pixel = position >= 0 && position <= static_cast<float>(axes[at].input - 1) ? 0 : 1;
    }
    if (std::ranges::max(outside) == 0) continue;
    const TensorType flags{DType::kBool, joined({axes[at].output}, Shape(axes.size() - 1 - at, 1))};
    y = b.select(b.constant(Tensor::of_integers(flags, outside)),
                 b.scalar(op.get_float("extrapolation_value", 0), y.element()), y);
  }
  return y;
}

constexpr Lowering kOperators[] = {{"Resize", resize}, {"Upsample", resize}};

}  // namespace

Family resize_operators() { return kOperators; }

}  // namespace tensorlane::onnx
