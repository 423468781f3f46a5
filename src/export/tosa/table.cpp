// Functions of one or two quantized numbers, as the reference backend computes them.
#include <algorithm>
#include <cstdlib>

#include "backends/reference/reference.h"
#include "export/tosa/site.h"

namespace tensorlane::tosa {
namespace {

// Lists every value that TOSA can hold for an element type, in rising order, along the first of `rank` axes.
Tensor all_values(const ElementType& element, size_t rank) {
  const auto [min, max] = range_of(element.dtype());
  const IntegerRange holdable = range_of(type_of(element.dtype()));
  Ints values;
  for (int64_t x = holdable.min; x <= holdable.max; ++x)
    values.push_back(std::clamp(x - held(0, element.dtype()), min, max));
  return Tensor::of_integers({element, joined({std::ssize(values)}, Shape(rank - 1, 1))}, values);
}

// Gives the node's result for every input, as TOSA holds it, with an axis for each operand.
Ints all_results(const Site& site) {
  const size_t count = site.node.inputs.size();
  std::vector<Tensor> operands;
  Shape shape;
  for (size_t i = 0; i < count; ++i)
    shape.push_back(operands.emplace_back(all_values(site.element(i), count - i)).shape()[0]);
  const Tensor y = Tensor::uninitialized({site.result(), shape});
  reference::evaluate_exactly(site.node.op, site.node.bounds, operands, {&y, 1});
  Ints values = read_integers(y);
  for (int64_t& value : values) value = held(value, y.dtype());
  return values;
}

bool has_one_scale(const ElementType& element, size_t most_bytes) {
  return element.is_quantized() && !element.is_per_channel() && size_of(element.dtype()) <= most_bytes;
}

// Translates a function that is only a clamped change of scale, perhaps with another slope below zero. That needs no
// table, and compilers fuse it.
Term as_lines(const Site& site, const Ints& results, IntegerRange inputs) {
  const auto* unary = site.node.as<Unary>();
  const bool is_leaky = unary != nullptr && unary->op == UnaryOp::kLeakyRelu && site.input().type() == Type::INT16;
  const double from = site.element().scale();
  const double factor = from / site.result().scale();
  const double lower = is_leaky ? from * unary->alpha / site.result().scale() : factor;
  const bool is_moderate = factor < 8192 && lower >= 0 && lower < 8192;
  if (!is_moderate) return {};
  const FixedPoint above(factor);
  const FixedPoint below(lower);
  const int64_t zero = held_zero(site.element());
  const auto [min, max] = stored_range(site.result(), site.node.bounds);
  auto x = static_cast<int32_t>(inputs.min - zero);
  for (const int64_t result : results) {
    const int64_t y = int64_t{(x < 0 ? below : above).times(x)} + site.result().zero_point();
    if (result != held(std::clamp(y, min, max), site.result().dtype())) return {};
    ++x;
  }
  if (is_leaky) {
    const Term wide = site.centered();
    return select(less(wide, 0), site.requantize(wide, below), site.requantize(wide, above));
  }
  const Type type = type_of(site.result().dtype());
  const int64_t result_zero = held_zero(site.result());
  if (factor == 1 && zero == result_zero && type == site.input().type()) return site.bounded(site.input());
  if (type != Type::INT8 || site.input().type() != Type::INT8) return site.requantize(site.centered(), above);
  return site.bounded(rescale(site.input(), above, type, zero, result_zero));
}

// TOSA's table for int16 interpolates linearly between 513 points, as some of TFLite's kernels do.
Term as_polyline(Term x, const Ints& results) {
  constexpr int64_t kStep = 128;
  Ints points;
  for (size_t i = 0; i < results.size(); i += kStep) points.push_back(results[i]);
  const auto fits = [&](size_t line) {
    const int64_t rise = points[line + 1] - points[line];
    for (int64_t i = 0; i < kStep; ++i) {
      if (results[line * kStep + i] != points[line] + ((rise * i + kStep / 2) >> 7)) return false;
    }
    return std::abs(rise) <= INT16_MAX;
  };
  for (size_t line = 0; line < 511; ++line) {
    if (!fits(line)) return {};
  }
  // No input reaches the last point, so it is extrapolated from the last segment.
  const int64_t guess = points.back() + (results.back() - points.back()) * kStep / (kStep - 1);
  points.push_back(0);
  for (const int64_t offset : {0, -1, 1}) {
    points.back() = std::clamp<int64_t>(guess + offset, INT16_MIN, INT16_MAX);
    if (!fits(511)) continue;
    // With no shift, the factor rounds only once.
    return rescale(interpolate_table(x, points), FixedPoint((int64_t{1} << 31) / kStep, 0), Type::INT16);
  }
  return {};
}

}  // namespace

Term interpolate_table(Term x, const Ints& points) {
  return x.writer().emit(Code::TABLE, {x, constant(x.writer(), Type::INT16, {513}, points)}, Type::INT32, x.shape());
}

Term tabulate_pairs(const Site& site) {
  if (!has_one_scale(site.element(0), 1) || !has_one_scale(site.element(1), 1)) return {};
  const Ints results = all_results(site);
  const Term table = constant(site.w, type_of(site.result().dtype()), {std::ssize(results)}, results);
  return gather(table, cast(site.input(0), Type::INT32) * 256 + (128 * 256 + 128) + cast(site.input(1), Type::INT32),
                0);
}

Term tabulate(const Site& site) {
  if (!has_one_scale(site.element(), 2) || !has_one_scale(site.result(), 2)) return {};
  const Term x = site.input();
  const Type type = type_of(site.result().dtype());
  const IntegerRange inputs = range_of(x.type());
  const Ints results = all_results(site);
  if (const Term y = as_lines(site, results, inputs)) return y;
  if (x.type() == Type::INT16 && type == Type::INT16) {
    if (const Term y = as_polyline(x, results)) return y;
  }
  const Term table = constant(site.w, type, {std::ssize(results)}, results);
  if (x.type() == Type::INT8 && type == Type::INT8) return site.w.emit(Code::TABLE, {x, table}, type, x.shape());
  return gather(table, cast(x, Type::INT32) - static_cast<double>(inputs.min), 0);
}

}  // namespace tensorlane::tosa
