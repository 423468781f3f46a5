// Pooling and resizing.
#include <algorithm>
#include <array>
#include <numeric>

#include "base/error.h"
#include "export/tosa/site.h"
#include "export/tosa/window.h"
#include "graph/resize.h"

namespace tensorlane::tosa {
namespace {

// Along one axis, output pixel i is sampled at (i * step + offset) / unit.
struct Sampling {
  int64_t unit;
  int64_t step;
  int64_t offset;

  Sampling reduced() const {
    const int64_t divisor = std::gcd(std::gcd(unit, step), offset);
    return {unit / divisor, step / divisor, offset / divisor};
  }
  int64_t position(int64_t i, int64_t size) const {
    return std::clamp<int64_t>(i * step + offset, 0, (size - 1) * unit);
  }
};

using Grid = std::array<Sampling, 2>;

Sampling exact_sampling(const Resize& resize, int64_t input, int64_t output) {
  if (input == 1) return {output, 1, 0};
  const int64_t corner = resize.align_corners && output > 1 ? 1 : 0;
  const int64_t unit = output - corner;
  const int64_t step = input - corner;
  // RESIZE rounds to the nearest pixel, and TFLite rounds down unless it aligns the corners.
  const bool moves_back = resize.linear ? resize.half_pixel : !resize.align_corners;
  return Sampling{2 * unit, 2 * step, (resize.half_pixel ? step : 0) - (moves_back ? unit : 0)}.reduced();
}

Sampling fixed_sampling(const Resize& resize, int64_t input, int64_t output) {
  const auto [step, offset] = resize_steps(resize, input, output);
  return Sampling{1024, step, offset}.reduced();
}

// Emits a RESIZE, or gives nothing if the grid is outside that operator's limits.
Term emit_resize(Term x, const Grid& grid, fb::ResizeMode mode, Type type, const Shape& shape) {
  Ints scales;
  Ints offsets;
  Ints borders;
  for (const size_t axis : {1, 2}) {
    const auto [unit, step, offset] = grid[axis - 1];
    const int64_t border = (shape[axis] - 1) * step + offset - (x.shape()[axis] - 1) * unit;
    if (std::max(shape[axis], x.shape()[axis]) >= 16384 || unit > std::min<int64_t>(2048, 256 * step) ||
        std::max(step, offset) >= 16 * unit || offset < -unit || border < -16 * unit || border >= unit) {
      return {};
    }
    scales = joined(scales, {unit, step});
    offsets.push_back(offset);
    borders.push_back(border);
  }
  Writer& w = x.writer();
  return w.emit(Code::RESIZE, {x, w.sizes(scales), w.sizes(offsets), w.sizes(borders)}, type, shape,
                fb::CreateResizeAttribute(w.file(), mode).Union());
}

Term pick(Term x, const Ints& pixels, size_t axis) {
  return gather(x, constant(x.writer(), Type::INT32, {std::ssize(pixels)}, pixels), axis);
}

Term nearest(const Resize& resize, Term x, const Grid& grid, const Shape& shape) {
  std::array<Ints, 2> pixels;
  bool agrees = x.type() != Type::BOOL && x.type() != Type::INT32;
  for (const size_t axis : {1, 2}) {
    const Sampling& along = grid[axis - 1];
    for (const ResizeTap& tap : resize_taps(resize, x.shape()[axis], shape[axis])) {
      const int64_t position = along.position(std::ssize(pixels[axis - 1]), x.shape()[axis]);
      agrees &= tap.low == (2 * position + along.unit) / (2 * along.unit);
      pixels[axis - 1].push_back(tap.low);
    }
  }
  const Term y = agrees ? emit_resize(x, grid, fb::ResizeMode::NEAREST, x.type(), shape) : Term();
  return y ? y : pick(pick(x, pixels[0], 1), pixels[1], 2);
}

// Interpolates float32 or int8 bilinearly. The result for int8 is int32, and too large by the product of the grid's
// units.
Term interpolate(Term x, const Grid& grid, const Shape& shape) {
  const Type type = x.type() == Type::INT8 ? Type::INT32 : Type::FP32;
  if (const Term y = emit_resize(x, grid, fb::ResizeMode::BILINEAR, type, shape)) return y;
  x = cast(x, type);
  for (const size_t axis : {1, 2}) {
    const int64_t unit = grid[axis - 1].unit;
    Ints low;
    Ints high;
    Ints shares;
    for (int64_t i = 0; i < shape[axis]; ++i) {
      const int64_t position = grid[axis - 1].position(i, x.shape()[axis]);
      low.push_back(position / unit);
      high.push_back((position + unit - 1) / unit);
      shares.push_back(position % unit);
    }
    const Term weights =
        cast(constant(x.writer(), Type::INT32, joined({shape[axis]}, Shape(3 - axis, 1)), shares), type);
    const Term base = pick(x, low, axis);
    const Term rise = pick(x, high, axis) - base;
    const auto whole = static_cast<double>(unit);
    x = type == Type::INT32 ? base * whole + rise * weights : base + rise * (weights * (1 / whole));
  }
  return x;
}

// Signed results round away from zero.
Term interpolate_signed(Term x, const Grid& grid, const Shape& shape) {
  const FixedPoint share(1. / static_cast<double>(grid[0].unit * grid[1].unit));
  if (x.type() == Type::INT8) {
    const Term sums = interpolate(x, grid, shape);
    const Term ties = cast(less(sums, 0), Type::INT32);
    return cast(share.shift > 0 ? sums : rounding_shift(sums - ties, 1 - share.shift), Type::INT8);
  }
  // The sums are int48, whose ties can only be rounded upwards. Complementing the input and the result rounds them
  // downwards.
  const auto upwards = [&](Term image) {
    const Term sums = emit_resize(image, grid, fb::ResizeMode::BILINEAR, Type::INT48, shape);
    if (!sums) unsupported("TOSA cannot resize int16 from ", x.shape(), " to ", shape);
    return rescale(sums, share, Type::INT16);
  };
  const Term up = upwards(x);
  return select(less(0, cast(up, Type::INT32)), up, apply(Code::BITWISE_NOT, upwards(apply(Code::BITWISE_NOT, x))));
}

}  // namespace

Term compute(const Pool2d& pool, const Site& site) {
  if (site.element() != site.result() || site.input().type() == Type::INT32) return {};
  const FittedWindow window(site.input(), pool.window, site.shape());
  for (size_t i = 0; i < 4; ++i) {
    if (window.dilations[i / 2] > 1 || window.padding[i] >= window.sizes[i / 2])
      unsupported("TOSA's pools have no dilation, and less padding than a window");
  }
  Writer& w = site.w;
  const Term x = window.image;
  const auto sizes = w.list(window.sizes);
  const auto strides = w.list(window.strides);
  const auto padding = w.list(window.padding);
  if (pool.op == PoolOp::kMax) {
    const auto attribute =
        fb::CreateMaxPool2dAttribute(w.file(), sizes, strides, padding, fb::NanPropagationMode::IGNORE);
    return site.bounded(w.emit(Code::MAX_POOL2D, {x}, x.type(), site.shape(), attribute.Union()));
  }
  // TFLite averages the stored integers, so its ties go away from a stored 0.
  const Term zero = constant(w, x.type(), {1}, {held(0, site.element().dtype())});
  const auto attribute =
      fb::CreateAvgPool2dAttribute(w.file(), sizes, strides, padding, site.is_float() ? Type::FP32 : Type::INT32);
  return site.bounded(w.emit(Code::AVG_POOL2D, {x, zero, zero}, x.type(), site.shape(), attribute.Union()));
}

Term compute(const Resize& resize, const Site& site) {
  const Term x = site.input();
  const Shape& shape = site.shape();
  if (x.shape()[1] * x.shape()[2] == 1 || (resize.linear && x.shape() == shape)) return broadcast(x, shape);
  const bool is_signed = resize.linear && site.is_quantized() && site.element().dtype() != DType::kUint8;
  const auto sampling = is_signed ? fixed_sampling : exact_sampling;
  const Grid grid{sampling(resize, x.shape()[1], shape[1]), sampling(resize, x.shape()[2], shape[2])};
  if (!resize.linear) return nearest(resize, x, grid, shape);
  if (site.is_float()) return interpolate(x, grid, shape);
  const int64_t units = grid[0].unit * grid[1].unit;
  if (x.type() == Type::INT32 || units > 1 << 22) return {};
  if (is_signed) return interpolate_signed(x, grid, shape);
  const int64_t offset = 128 * units + units / 2;
  return wrapped(
      apply(Code::INTDIV, interpolate(x, grid, shape) + static_cast<double>(offset), static_cast<double>(units)),
      DType::kUint8);
}

}  // namespace tensorlane::tosa
