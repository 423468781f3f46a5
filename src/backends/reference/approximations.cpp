// TFLite's int16 kernels whose results are many quantization steps from the true ones. Models are validated against
// those kernels, so we follow them.
#include <bit>
#include <cmath>
#include <numbers>

#include "backends/reference/kernels.h"
#include "backends/reference/reference.h"
#include "graph/resize.h"
#include "graph/shape_rules.h"
#include "numerics/fixed_point.h"

namespace tensorlane::reference {
namespace {

int64_t to_int16(int64_t x) { return std::clamp<int64_t>(x, INT16_MIN, INT16_MAX); }

// A function of int16 as 512 linear segments. Each is shifted by half of its error at its middle.
class Polyline {
 public:
  // `function` maps a real input to a real output. `T` is the precision in which TFLite builds the table.
  template <class T, class Function>
  Polyline(T input_scale, int32_t input_zero, T output_scale, Function function) {
    const T first = input_scale * static_cast<T>(INT16_MIN - input_zero);
    const T last = input_scale * static_cast<T>(INT16_MAX - input_zero);
    const T step = (last - first) / 512;
    const T steps_per_unit = 65536 / (output_scale * INT16_MAX - output_scale * INT16_MIN);
    const auto at = [&](T x) { return static_cast<T>(function(x)) * steps_per_unit; };
    const auto stored = [](T y) { return static_cast<int32_t>(std::fmin(std::fmax(y, INT16_MIN), INT16_MAX)); };
    for (int i = 0; i < 512; ++i) {
      const T x = first + static_cast<T>(i) * step;
      const T start = std::round(at(x));
      const T error = std::round((at(first + static_cast<T>(i + 1) * step) + start) / 2) - std::round(at(x + step / 2));
      points_[i] = stored(std::isfinite(error) ? start - std::round(error / 2) : start);
    }
    points_.back() = stored(std::round(at(last)));
  }

  int64_t operator()(int64_t x) const {
    const int32_t* line = &points_[256 + (x >> 7)];
    return line[0] + (((line[1] - line[0]) * (x & 127) + 64) >> 7);
  }

  std::span<const int32_t> points() const { return points_; }

 private:
  std::array<int32_t, 513> points_{};
};

// Gives the argument of the tables of logistic and tanh. A scale that is not 2^-12 is cut to 15 bits.
int32_t table_position(int64_t x, float scale) {
  double factor = scale * 4096. * 3;
  int shift = 0;
  for (; factor <= 32767 / 2. && shift <= 30; ++shift) factor *= 2;
  const int64_t position = (x * static_cast<int64_t>(std::min(factor, 0x1p30)) + (int64_t{1} << shift) / 2) >> shift;
  return static_cast<int32_t>(std::clamp<int64_t>(position, -(1 << 20), 1 << 20));
}

void approximate_unary(const Unary& unary, Ints& values, float scale, float output_scale) {
  if (unary.op == UnaryOp::kSigmoid || unary.op == UnaryOp::kTanh) {
    for (int64_t& x : values) x = (unary.op == UnaryOp::kTanh ? table_tanh : table_logistic)(table_position(x, scale));
    return;
  }
  const Polyline line(scale, 0, output_scale, [&](float x) {
    if (x <= 0 && unary.op == UnaryOp::kLog) return INT16_MIN * output_scale;
    return x <= 0 && unary.op == UnaryOp::kRsqrt ? INT16_MAX * output_scale : tabulated(unary, x);
  });
  for (int64_t& x : values) x = line(x);
}

const std::array<Polyline, 2>& softmax_lines() {
  static const std::array lines{Polyline(10.F / 65535, INT16_MAX, 2.F / 65535, [](double x) { return std::exp(x); }),
                                Polyline(1.F / 65535, INT16_MIN, 2.F / 65535, [](double x) { return 1 / (1 + x); })};
  return lines;
}

void approximate_softmax(Ints& values, size_t length, double scale) {
  const auto& [exp_line, reciprocal_line] = softmax_lines();
  const FixedPoint factor(scale / (10. / 65535));
  for (size_t first = 0; first < values.size(); first += length) {
    const std::span<int64_t> row = std::span(values).subspan(first, length);
    const int64_t peak = std::ranges::max(row);
    int64_t sum = 0;
    for (int64_t& x : row)
      sum += x = exp_line(to_int16(int64_t{factor.times(static_cast<int32_t>(x - peak))} + INT16_MAX));
    const int bits = std::bit_width(static_cast<uint64_t>(sum));
    const int64_t reciprocal = reciprocal_line(to_int16(rounding_shift(sum << 17, bits) - (3 << 15)));
    for (int64_t& x : row) x = rounding_shift(x * reciprocal, bits - 1);
  }
}

}  // namespace

float tabulated(const Unary& unary, float x) {
  const auto rounded = [](UnaryOp op, float value) { return static_cast<float>(apply({op}, value)); };
  switch (unary.op) {
    case UnaryOp::kElu: return x < 0 ? unary.alpha * (rounded(UnaryOp::kExp, x) - 1) : x;
    case UnaryOp::kRsqrt: return 1 / std::sqrt(x);
    case UnaryOp::kSigmoid: return 1 / (1 + rounded(UnaryOp::kExp, -x));
    case UnaryOp::kGelu: return x / 2 * std::erfc(x * -std::numbers::sqrt2_v<float> / 2);
    case UnaryOp::kGeluTanh: return x / 2 * (1 + rounded(UnaryOp::kTanh, 0.79788456F * (x + 0.044715F * x * x * x)));
    default: return static_cast<float>(apply(unary, x));
  }
}

SoftmaxTables int16_softmax_tables() { return {softmax_lines()[0].points(), softmax_lines()[1].points()}; }

// Positions have ten bits after the point.
Ints approximate_resize(const Resize& resize, const Ints& values, const Shape& in, const Shape& out) {
  const auto source = [&](size_t axis, int64_t at) -> std::array<int64_t, 3> {
    const auto [step, offset] = resize_steps(resize, in[axis], out[axis]);
    const int64_t position = std::clamp<int64_t>(at * step + offset, 0, 1024 * (in[axis] - 1));
    return {position >> 10, (position + 1023) >> 10, position & 1023};
  };
  Ints results;
  for (int64_t pixel = 0; pixel < out[0] * out[1] * out[2]; ++pixel) {
    const auto [top, bottom, down] = source(1, pixel / out[2] % out[1]);
    const auto [left, right, across] = source(2, pixel % out[2]);
    for (int64_t c = 0; c < in[3]; ++c) {
      const auto mixed = [&](int64_t row) {
        const int64_t* line = &values[(pixel / (out[1] * out[2]) * in[1] + row) * in[2] * in[3] + c];
        return line[left * in[3]] * (1024 - across) + line[right * in[3]] * across;
      };
      results.push_back(rounding_shift(mixed(top) * (1024 - down) + mixed(bottom) * down, 20));
    }
  }
  return results;
}

// Each factor applies an equal share of the change of scale, and the product is rounded after each.
Ints approximate_product(const Reduce& reduce, const Ints& values, const KernelCall& call) {
  const Shape& shape = call.input().shape();
  Ints products(call.output().count());
  std::vector<bool> started(products.size());
  const double share = static_cast<double>(products.size()) / static_cast<double>(values.size());
  const FixedPoint factor(call.input().type.element.scale() / std::pow(call.output().type.element.scale(), share));
  StridedWalk target(shape, broadcast_strides(reduce_shape(shape, reduce.axes, true), shape));
  for (const int64_t x : values) {
    const int64_t i = target.next();
    products[i] = started[i] ? std::clamp<int64_t>(factor.times_wide(products[i] * x), INT32_MIN, INT32_MAX) : x;
    started[i] = true;
  }
  for (int64_t& product : products) product = factor.times_wide(product);
  return products;
}

bool is_approximated(const Op& op, const TensorType& input, const TensorType& output) {
  for (const TensorType* type : {&input, &output}) {
    if (type->dtype() != DType::kInt16 || !type->element.is_quantized() || type->element.zero_point() != 0)
      return false;
  }
  const bool is_fraction = output.element.scale() == 0x1p-15F;
  if (const auto* unary = std::get_if<Unary>(&op)) {
    using enum UnaryOp;
    if (unary->op == kSigmoid || unary->op == kTanh) return is_fraction;
    return unary->op == kExp || unary->op == kGelu || unary->op == kGeluTanh || unary->op == kLog ||
           unary->op == kRsqrt;
  }
  if (const auto* resize = std::get_if<Resize>(&op)) return resize->linear;
  if (const auto* reduce = std::get_if<Reduce>(&op)) return reduce->op == ReduceOp::kProduct && input.count() > 0;
  return std::holds_alternative<Softmax>(op) && is_fraction;
}

void approximate(const Op& op, const KernelCall& call) {
  const TensorType& input = call.input().type;
  Ints values = read_integers(call.input());
  if (const auto* unary = std::get_if<Unary>(&op)) {
    approximate_unary(*unary, values, input.element.scale(), call.output().type.element.scale());
  } else if (const auto* resize = std::get_if<Resize>(&op)) {
    values = approximate_resize(*resize, values, input.shape, call.output().shape());
  } else if (const auto* reduce = std::get_if<Reduce>(&op)) {
    values = approximate_product(*reduce, values, call);
  } else {
    approximate_softmax(values, input.shape.back(), std::get<Softmax>(op).scale_of(input.element));
  }
  write_steps(values, call.output(), call.bounds);
}

}  // namespace tensorlane::reference
