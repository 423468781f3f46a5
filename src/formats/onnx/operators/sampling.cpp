// Operators that read an image at positions which are data.
#include <algorithm>

#include "base/budget.h"
#include "formats/onnx/lowering.h"
#include "formats/onnx/operators/regions.h"
#include "formats/onnx/operators/windows.h"
#include "graph/shape_rules.h"

namespace tensorlane::onnx {
namespace {

// These two are in the order of GridSample's choices.
enum class Mode : uint8_t { kLinear, kNearest, kCubic };
enum class Outside : uint8_t { kZeros, kBorder, kReflection };

// Samples images of [count, pixels, channels], one axis after another.
class Sampler {
 public:
  Sampler(Builder& b, Mode mode, Outside outside, bool aligns_corners = false)
      : b_(b), mode_(mode), outside_(outside), aligns_corners_(aligns_corners) {}

  // Takes the coordinates along the next axis, in pixels, as [count, 1, samples].
  void add_axis(Value at, int64_t length) {
    const auto number = [&](double value) { return b_.scalar(value, at.element()); };
    const auto last = static_cast<double>(length - 1);
    const int64_t taps = mode_ == Mode::kNearest ? 1 : mode_ == Mode::kLinear ? 2 : 4;
    const Value offsets = b_.convert(b_.slice_axis(b_.indices({0, 1, -1, 2}), 0, 0, taps), at.element());
    Value pixels = b_.add(b_.unary(taps == 1 ? UnaryOp::kRoundEven : UnaryOp::kFloor, at), b_.expand_dims(offsets, 1));
    const Value distance = b_.unary(UnaryOp::kAbs, b_.sub(pixels, at));
    Value weights = taps == 1 ? b_.broadcast(number(1), at.shape()) : b_.sub(number(1), distance);
    if (taps == 4) {
      // Keys's kernel, with a = -0.75, has a factor of 1 - d on both of its pieces.
      const Value near = b_.add(b_.mul(b_.sub(number(1), b_.mul(distance, number(1.25))), distance), number(1));
      const Value far = b_.mul(b_.unary(UnaryOp::kSquare, b_.sub(distance, number(2))), number(0.75));
      weights = b_.mul(weights, b_.select(b_.binary(BinaryOp::kLess, distance, number(1)), near, far));
    }
    if (outside_ == Outside::kReflection) {
      const double turn = aligns_corners_ ? 2 * last : 2 * last + 1;
      pixels = b_.binary(BinaryOp::kFloorMod, pixels, number(aligns_corners_ ? std::max(turn, 1.0) : turn + 1));
      pixels = b_.binary(BinaryOp::kMin, pixels, b_.sub(number(turn), pixels));
    }
    const Value inside = b_.clamp(pixels, {0, static_cast<float>(last)});
    if (outside_ == Outside::kZeros)
      weights = b_.select(b_.binary(BinaryOp::kEqual, inside, pixels), weights, number(0));
    // Floats are quicker to compute with than integers, and hold the indices of all but the largest images.
    count_ *= length;
    const DType exact = count_ > 1 << 24 ? DType::kFloat64 : DType::kFloat32;
    const Value before = pixels_ ? b_.mul(b_.convert(pixels_, exact), b_.scalar(last + 1, exact)) : Value();
    pixels_ = combine(BinaryOp::kAdd, before, b_.convert(inside, exact));
    weights_ = combine(BinaryOp::kMul, weights_, weights);
  }

  // Gives [count, samples, channels].
  Value read(Value images) const {
    const Value taps = b_.gather(images, b_.convert(pixels_, DType::kInt32), {1, 1, IndexRule::kClamped});
    return b_.reduce(ReduceOp::kSum, b_.mul(taps, b_.expand_dims(b_.convert(weights_, images.element()), 3)), {1},
                     false);
  }

 private:
  // Pairs each of the taps so far with each of a new axis's.
  Value combine(BinaryOp op, Value old, Value added) const {
    if (!old) return added;
    const Value pairs = b_.binary(op, b_.expand_dims(old, 2), b_.expand_dims(added, 1));
    return b_.reshape(pairs, {old.dim(0), old.dim(1) * added.dim(1), old.dim(2)});
  }

  Builder& b_;
  Mode mode_;
  Outside outside_;
  bool aligns_corners_;
  int64_t count_ = 1;
  // Both are [count, taps, samples].
  Value pixels_;
  Value weights_;
};

Shape filled_sizes(Value x) {
  const Shape sizes = spatial_sizes(x);
  if (element_count(sizes) == 0) invalid("cannot sample the empty image ", x.shape());
  return sizes;
}

Value grid_sample(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  const Value grid = op.input(1);
  const Shape sizes = filled_sizes(x);
  const int64_t rank = std::ssize(sizes);
  const Shape places = axes_between(grid.shape(), 1, rank + 1);
  grid.require_shape(joined(joined({x.dim(0)}, places), {rank}));
  // Opset 20 renamed two of the modes.
  const size_t mode = op.get_choice("mode", {"linear", "nearest", "cubic", "bilinear", "nearest", "bicubic"}) % 3;
  const bool aligns = op.get_flag("align_corners");
  Sampler sampler(b, static_cast<Mode>(mode),
                  static_cast<Outside>(op.get_choice("padding_mode", {"zeros", "border", "reflection"})), aligns);
  const Value coordinates = b.swap_last_axes(b.reshape(grid, {x.dim(0), element_count(places), rank}));
  const auto number = [&](double value) { return b.scalar(value, grid.element()); };
  for (int64_t i = 0; i < rank; ++i) {
    const Value shifted = b.add(b.slice_axis(coordinates, 1, rank - 1 - i, 1), number(1));
    const Value scaled = b.mul(shifted, number(static_cast<double>(sizes[i] - (aligns ? 1 : 0)) / 2));
    sampler.add_axis(aligns ? scaled : b.sub(scaled, number(0.5)), sizes[i]);
  }
  const Value images = channels_last(b, x.element().is_real() ? x : b.convert(x, DType::kFloat64));
  const Value y = sampler.read(b.reshape(images, {x.dim(0), element_count(sizes), x.dim(1)}));
  return b.convert(channels_first(b, b.reshape(y, joined(joined({x.dim(0)}, places), {x.dim(1)}))), x.element());
}

Value affine_grid(Builder& b, const Operator& op) {
  const Shape shape = op.ints(1);
  if (shape.size() != 4 && shape.size() != 5) invalid("the size ", shape, " is not that of images or volumes");
  const Shape sizes = axes_between(shape, 2);
  const int64_t rank = std::ssize(sizes);
  const Value theta = op.input(0).require_shape({shape[0], rank, rank + 1});
  const TensorType type{theta.element(), {element_count(sizes), rank + 1}};
  charge_work(8 * static_cast<double>(type.count()));
  const int64_t margin = op.get_flag("align_corners") ? 0 : 1;
  // Each row has a pixel's coordinates, from the last axis to the first, and then 1.
  Reals points;
  for (int64_t pixel = 0; pixel < type.shape[0]; ++pixel) {
    int64_t rest = pixel;
    for (int64_t i = rank - 1; i >= 0; rest /= sizes[i--]) {
      const auto span = static_cast<double>(std::max<int64_t>(sizes[i] - 1 + margin, 1));
      points.push_back(static_cast<double>(2 * (rest % sizes[i]) + margin) / span - 1);
    }
    points.push_back(1);
  }
  const Value grid = b.matmul(b.constant(Tensor::of_reals(type, points)), theta, {}, {true});
  return b.reshape(grid, joined(joined({shape[0]}, sizes), {rank}));
}

// Samples the pixels under each tap, and then convolves those by a filter of one pixel.
Value deform_conv(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  const Value filter = op.input(1);
  const Shape sizes = filled_sizes(x);
  const int64_t rank = std::ssize(sizes);
  Windows windows = read_windows(op, spatial_sizes(filter), sizes);
  const int64_t batch = x.dim(0);
  const int64_t groups = op.get_int("offset_group", 1);
  if (groups < 1 || groups > x.dim(1) || x.dim(1) % groups != 0)
    invalid("cannot divide ", x.dim(1), " channels into ", groups, " groups");
  Shape places;
  for (int64_t i = 0; i < rank; ++i) places.push_back(pool2d_shape({1, sizes[i], 1, 1}, {windows[i], {}})[1]);
  const int64_t taps = element_count(spatial_sizes(filter));
  const int64_t positions = element_count(places);
  const int64_t samples = element_count(Shape{taps, positions});
  const auto for_each_tap = [&](size_t i, int64_t count) {
    const Value given = op.input(i).require_shape(joined({batch, element_count(Shape{groups, taps, count})}, places));
    return b.reshape(given, {batch * groups, taps, count, positions});
  };
  const Value offsets = for_each_tap(2, rank);
  const Windows given = windows;
  const Shape padded = remove_padding(windows, sizes);
  Sampler sampler(b, Mode::kLinear, Outside::kZeros);
  for (int64_t i = 0; i < rank; ++i) {
    Ints along(rank);
    along[i] = 1;
    const Value usual = b.sub(list_taps(b, windows, padded, along), b.indices({given[i].pad_before}));
    const Value at = b.add(b.reshape(b.slice_axis(offsets, 2, i, 1), {batch * groups, 1, samples}),
                           b.reshape(b.convert(b.swap_last_axes(usual), offsets.element()), {samples}));
    sampler.add_axis(at, sizes[i]);
  }
  const int64_t channels = x.dim(1) / groups;
  Value read = sampler.read(b.swap_last_axes(b.reshape(x, {batch * groups, channels, element_count(sizes)})));
  if (op.has_input(4)) read = b.mul(read, b.reshape(for_each_tap(4, 1), {batch * groups, samples, 1}));
  const Value columns = b.transpose(b.reshape(read, {batch, groups, taps, positions, channels}), {0, 3, 1, 4, 2});
  const Value y = b.conv2d(b.reshape(columns, {batch, 1, positions, x.dim(1) * taps}),
                           b.reshape(filter, {filter.dim(0), 1, 1, filter.dim(1) * taps}), op.optional_input(3),
                           {{}, op.get_int("group", 1)});
  return channels_first(b, b.reshape(y, joined(joined({batch}, places), {filter.dim(0)})));
}

constexpr Lowering kOperators[] = {
    {"AffineGrid", affine_grid},  {"DeformConv", deform_conv}, {"GridSample", grid_sample},
    {"MaxRoiPool", max_roi_pool}, {"RoiAlign", roi_align},
};

}  // namespace

Family sampling_operators() { return kOperators; }

}  // namespace tensorlane::onnx
