// The LSTMs with integer activations. A rounding error can grow from one time step to the next, so these round exactly
// as TFLite does.
#include <cmath>

#include "base/budget.h"
#include "formats/tflite/operators/lstm_cell.h"
#include "formats/tflite/operators/weights.h"
#include "numerics/fixed_point.h"
#include "ops/scan.h"

namespace tensorlane::tflite {
namespace {

constexpr FixedMath kMath(16);
// The scales of what goes into an activation, and of what comes out.
constexpr float kSumScale = 0x1p-12F;
constexpr float kGateScale = 0x1p-15F;

// TFLite names its kernels by the bits of their activations and weights, and then of their gates' sums.
enum class Variant : uint8_t { k8x8To16, k8x8To8, k16x8 };

using Row = std::vector<int32_t>;

int32_t saturate(int64_t x, IntegerRange range) { return static_cast<int32_t>(std::clamp(x, range.min, range.max)); }
int32_t to_int16(int64_t x) { return saturate(x, {INT16_MIN, INT16_MAX}); }

// Gives the range of stored integers within a clip. LiteRT does not shift that range by the zero point.
IntegerRange clipped(const ElementType& element, float clip) {
  const IntegerRange range = range_of(element.dtype());
  const auto limit =
      static_cast<int64_t>(std::min(clip > 0 ? clip / element.scale() : 0, static_cast<float>(range.max)));
  return limit > 0 ? IntegerRange{-limit, limit} : range;
}

Tensor constant_of(Value value) {
  if (!value.is_constant()) unsupported("an integer LSTM needs constant weights");
  if (value.element().is_per_channel()) unsupported("an integer LSTM's weights cannot have a scale for each channel");
  return value.constant().tensor();
}

Ints integers_of(Value value, int64_t count) { return value ? read_integers(constant_of(value)) : Ints(count); }

// A matrix of int8 weights, a bias, and the factor that takes their sums to another scale.
class Dense {
 public:
  Dense() = default;
  Dense(Value weights, Value bias, const Shape& shape, float input_scale, float output_scale, bool wide)
      : weights_(constant_of(weights.require_shape(shape).require_dtype(DType::kInt8)).bytes),
        bias_(integers_of(bias, shape[0])),
        factor_(wide ? double{weights.element().scale()} * input_scale / output_scale
                     : weights.element().scale() * input_scale / output_scale),
        wide_(wide) {}

  explicit operator bool() const { return static_cast<bool>(weights_); }

  // The zero point has already been subtracted from `x`.
  int64_t apply(size_t row, const Row& x) const {
    charge_compiled_work(16 * static_cast<double>(x.size()));
    const int8_t* weights = weights_.as<int8_t>().data() + row * x.size();
    int64_t sum = std::clamp(bias_[row], -(int64_t{1} << 47), int64_t{1} << 47);
    // A block of 256 products cannot overflow 32 bits, which makes the inner loop fast.
    for (size_t first = 0; first < x.size(); first += 256) {
      int32_t part = 0;
      for (size_t i = first; i < std::min(first + 256, x.size()); ++i) part += weights[i] * x[i];
      sum += part;
    }
    return wide_ ? factor_.times_wide(sum) : factor_.times(saturate(sum, {INT32_MIN, INT32_MAX}));
  }

 private:
  Bytes weights_;
  Ints bias_;
  FixedPoint factor_;
  bool wide_ = false;
};

// Layer normalization, to the scale that an activation takes.
struct Norm {
  // The mean has 10 more fraction bits than the values.
  void in_integers(Row& values) const {
    int64_t sum = 0;
    int64_t squares = 0;
    for (const int64_t x : values) {
      sum += x;
      squares += x * x;
    }
    const int64_t mean = sum * 1024 / std::ssize(values);
    const auto variance = static_cast<int32_t>((squares * ((1 << 20) / std::ssize(values)) - mean * mean) / (1 << 20));
    const FixedPoint inverse =
        inverse_square_root(variance >= 1 ? variance : static_cast<int32_t>(std::min(10000 * scale, 1e9F)));
    const FixedPoint factor(double{scale} / kSumScale);
    for (size_t i = 0; i < values.size(); ++i) {
      const int64_t weighted = inverse.times(static_cast<int32_t>(1024 * values[i] - mean)) * weights[i] + bias[i];
      values[i] = to_int16(factor.times(static_cast<int32_t>(rounding_shift(weighted, 10))));
    }
  }

  void in_floats(Row& values) const {
    float sum = 0;
    float squares = 0;
    for (const int32_t value : values) {
      sum += static_cast<float>(value);
      squares += static_cast<float>(value) * static_cast<float>(value);
    }
    const float mean = sum / static_cast<float>(values.size());
    const float variance = squares / static_cast<float>(values.size()) - mean * mean;
    const float inverse = 1 / std::sqrt(variance > 0 ? variance : 1e-8F);
    for (size_t i = 0; i < values.size(); ++i) {
      const float normal = (static_cast<float>(values[i]) - mean) * inverse;
      const float real = normal * static_cast<float>(weights[i]) * scale + static_cast<float>(bias[i]) * (scale / 1024);
      values[i] = static_cast<int32_t>(std::fmin(std::fmax(std::round(real / kSumScale), INT16_MIN), INT16_MAX));
    }
  }

  Ints weights;
  Ints bias;
  float scale = 0;
};

// What the input or the output state contributes to a gate. In 8x8_8, it goes through an int8 with a scale of its own.
struct Term {
  int32_t apply(size_t row, const Row& x, int32_t sum) const {
    if (!through) return to_int16(sum + dense.apply(row, x));
    return sum + widening.times(saturate(dense.apply(row, x), *through));
  }

  Dense dense;
  std::optional<IntegerRange> through{};
  FixedPoint widening{};
};

struct Gate {
  Term input;
  Term recurrent;
  Ints peephole;
  FixedPoint peephole_factor;
  Norm norm;
};

class IntegerCell {
 public:
  IntegerCell(const LstmCell& cell, Value x, const std::vector<ElementType>& intermediates)
      : variant_(x.dtype() == DType::kInt16   ? Variant::k16x8
                 : intermediates.size() == 12 ? Variant::k8x8To8
                                              : Variant::k8x8To16),
        output_(cell.states[0].require_dtype(x.dtype()).element()),
        cell_bits_(15 + std::ilogb(cell.states[1].element().scale() * 1.5F)),
        cell_range_(clipped(cell.states[1].require_dtype(DType::kInt16).element(), cell.cell_clip)),
        output_range_(clipped(output_, cell.projection ? cell.projection_clip : 0)) {
    if (variant_ != Variant::k16x8) x.require_dtype(DType::kInt8);
    if (variant_ == Variant::k8x8To16 && intermediates.size() != 5)
      malformed("an int8 LSTM needs 5 or 12 intermediate tensors");
    if (cell_bits_ < 0 || cell_bits_ > 6) unsupported("the scale of the cell state must be from 2^-15 to 2^-9");
    for (size_t g = 0; g < 4; ++g) {
      if (cell.gates[g].weights) gates_[g] = read_gate(cell, g, x, intermediates);
    }
    hidden_ = variant_ == Variant::k8x8To16 ? intermediates[4]
              : cell.projection             ? ElementType(DType::kInt16, kGateScale, 0)
                                            : output_;
    hidden_factor_ = FixedPoint(double{kGateScale} * kGateScale / hidden_.scale());
    if (!cell.projection) return;
    projection_ = Dense(cell.projection, cell.projection_bias, {cell.states[0].dim(1), cell.states[1].dim(1)},
                        hidden_.scale(), output_.scale(), variant_ != Variant::k8x8To16);
  }

  // Takes one time step's input and the two states, and gives the two new states.
  void operator()(Tensors in, Tensors out) const {
    const std::array<Ints, 3> stored{read_integers(in[0]), read_integers(in[1]), read_integers(in[2])};
    const auto row_of = [&](size_t i, int64_t row) {
      const int64_t size = in[i].shape()[1];
      Row values(stored[i].begin() + row * size, stored[i].begin() + (row + 1) * size);
      for (int32_t& value : values) value -= in[i].type.element.zero_point();
      return values;
    };
    Ints outputs;
    Ints cells;
    for (int64_t row = 0; row < in[0].shape()[0]; ++row) {
      Row memory = row_of(2, row);
      for (const int32_t value : step(row_of(0, row), row_of(1, row), memory)) outputs.push_back(value);
      cells.insert(cells.end(), memory.begin(), memory.end());
    }
    write_integers(outputs, out[0]);
    write_integers(cells, out[1]);
  }

 private:
  Gate read_gate(const LstmCell& cell, size_t g, Value x, const std::vector<ElementType>& intermediates) const {
    const LstmGate& source = cell.gates[g];
    const int64_t cells = cell.states[1].dim(1);
    const bool narrow = variant_ == Variant::k8x8To8;
    if (variant_ == Variant::k16x8 && source.norm) unsupported("a 16x8 LSTM cannot have layer normalization");
    const float scale = narrow ? intermediates[3 * g].scale() : source.norm ? intermediates[g].scale() : kSumScale;
    const auto term = [&](Value weights, Value bias, Value from, size_t which) {
      const ElementType through = narrow ? intermediates[3 * g + which] : ElementType(DType::kInt16, scale, 0);
      Term made{Dense(weights, bias, {cells, from.dim(-1)}, from.element().scale(), through.scale(),
                      variant_ == Variant::k16x8)};
      if (narrow)
        made.through = IntegerRange{INT8_MIN - int64_t{through.zero_point()}, INT8_MAX - int64_t{through.zero_point()}};
      made.widening = FixedPoint(through.scale() / scale);
      return made;
    };
    Gate gate{term(source.weights, source.norm ? Value() : source.bias, x, 1),
              term(source.recurrent, {}, cell.states[0], 2),
              {},
              FixedPoint(),
              {}};
    if (source.peephole) {
      gate.peephole = integers_of(source.peephole.require_dtype(DType::kInt16), cells);
      gate.peephole_factor = FixedPoint(std::ldexp(source.peephole.element().scale() / scale, cell_bits_ - 15));
    }
    if (source.norm) {
      if (source.bias) source.bias.require_dtype(DType::kInt32);
      gate.norm = {integers_of(source.norm.require_dtype(DType::kInt16), cells), integers_of(source.bias, cells),
                   source.norm.element().scale()};
    }
    return gate;
  }

  int32_t squash(int32_t x, int integer_bits, bool is_tanh) const {
    if (variant_ == Variant::k8x8To16)
      return static_cast<int32_t>(is_tanh ? kMath.tanh(x, integer_bits) : kMath.logistic(x, integer_bits));
    if (variant_ == Variant::k16x8) {
      const int32_t position = ((3 * x << integer_bits) + 4) >> 3;
      return is_tanh ? table_tanh(position) : table_logistic(position);
    }
    const float real = std::ldexp(static_cast<float>(x), integer_bits - 15);
    return to_int16(static_cast<int32_t>((is_tanh ? std::tanh(real) : 1 / (1 + std::exp(-real))) / kGateScale));
  }

  Row open(size_t g, const Row& x, const Row& output, const Row& memory) const {
    const Gate& gate = gates_[g];
    Row sums(memory.size());
    for (size_t i = 0; i < sums.size(); ++i) {
      sums[i] = to_int16(gate.recurrent.apply(i, output, gate.input.apply(i, x, 0)));
      if (gate.peephole.empty()) continue;
      sums[i] =
          to_int16(int64_t{sums[i]} + gate.peephole_factor.times(static_cast<int32_t>(gate.peephole[i] * memory[i])));
    }
    if (!gate.norm.weights.empty())
      variant_ == Variant::k8x8To8 ? gate.norm.in_floats(sums) : gate.norm.in_integers(sums);
    for (int32_t& sum : sums) sum = squash(sum, 3, g == kCellGate);
    return sums;
  }

  // Multiplies two 16-bit numbers, and divides by 2^bits with rounding.
  int64_t product(int32_t a, int32_t b, int bits) const {
    return variant_ == Variant::k16x8 ? FixedPoint(1 << 30, 1 - bits).times(a * b)
                                      : rounding_shift(int64_t{a} * b, bits);
  }

  Row step(const Row& x, const Row& output, Row& memory) const {
    const Row kept = open(kForgetGate, x, output, memory);
    const Row fresh = open(kCellGate, x, output, memory);
    const Row taken = gates_[kInputGate].input.dense ? open(kInputGate, x, output, memory) : Row();
    for (size_t i = 0; i < memory.size(); ++i) {
      const int32_t share = taken.empty() ? INT16_MAX - kept[i] : taken[i];
      memory[i] = saturate(product(kept[i], memory[i], 15) + product(share, fresh[i], 15 + cell_bits_), cell_range_);
    }
    Row hidden = open(kOutputGate, x, output, memory);
    for (size_t i = 0; i < hidden.size(); ++i) {
      const int32_t squashed = squash(memory[i], cell_bits_, true);
      const int64_t scaled =
          variant_ == Variant::k8x8To8 ? product(hidden[i], squashed, 15) : hidden_factor_.times(hidden[i] * squashed);
      hidden[i] = hidden_value(scaled);
    }
    if (!projection_) return hidden;
    Row projected(output.size());
    for (size_t i = 0; i < projected.size(); ++i)
      projected[i] = saturate(projection_.apply(i, hidden) + output_.zero_point(), output_range_);
    return projected;
  }

  // Gives the stored value if the hidden state is the output. Otherwise the value is less its zero point, which LiteRT
  // negates here.
  int32_t hidden_value(int64_t scaled) const {
    const int32_t zero = hidden_.zero_point();
    if (!projection_) return saturate(scaled + zero, output_range_);
    return variant_ == Variant::k8x8To16 ? saturate(scaled - zero, {INT8_MIN, INT8_MAX}) + to_int16(zero)
                                         : to_int16(scaled);
  }

  Variant variant_;
  ElementType output_;
  // The integer bits of the cell state.
  int cell_bits_;
  IntegerRange cell_range_;
  IntegerRange output_range_;
  std::array<Gate, 4> gates_;
  ElementType hidden_;
  FixedPoint hidden_factor_;
  Dense projection_;
};

}  // namespace

Values integer_lstm(Builder& b, const LstmCell& cell, Value x, const Operator& op) {
  const IntegerCell kernel(cell, x, op.intermediates());
  return scan(b, {x}, cell.states, [&](ScanStep& step) {
    return step.b.opaque({step.items[0], step.states[0], step.states[1]},
                         {step.states[0].type(), step.states[1].type()}, kernel);
  });
}

Value basic_integer_sums(Builder& b, Value x, Value weights, Value bias) {
  const ElementType element(DType::kInt16, kSumScale, 0);
  if (!b.is_exact()) return project(b, x, weights, bias, false, {element});
  // TFLite has only an optimized kernel for this, whose shift rounds ties upwards.
  const float scale = x.element().scale() * weights.element().scale();
  const Value sums = project(b, x, weights, bias, false, {ElementType(DType::kInt32, scale, 0)});
  return b.opaque_one({sums}, {element, sums.shape()},
                      [factor = FixedPoint(scale / kSumScale)](Tensors in, Tensors out) {
                        const int bits = std::max(-factor.shift, 0);
                        const FixedPoint fraction(factor.multiplier, factor.shift + bits);
                        Ints values = read_integers(in[0]);
                        for (int64_t& sum : values)
                          sum = (fraction.times(static_cast<int32_t>(sum)) + (int64_t{1} << bits) / 2) >> bits;
                        write_steps(std::move(values), out[0]);
                      });
}

// The cell has four integer bits, and the output is in units of 1/128 around 128.
Values basic_integer_step(Builder& b, const Values& gates, Value cell, const ElementType& output) {
  if (cell.require_dtype(DType::kInt16).element().scale() != 0x1p-11F)
    unsupported("the scale of the cell state must be 2^-11");
  Values operands = gates;
  operands.push_back(cell);
  return b.opaque(operands, {{output, cell.shape()}, cell.type()}, [](Tensors in, Tensors out) {
    Ints outputs;
    Ints cells = read_integers(in[4]);
    for (size_t i = 0; i < cells.size(); ++i) {
      const auto sum = [&](size_t g) { return in[g].bytes.as<int16_t>()[i]; };
      const auto gated = [&](size_t g, int64_t x) { return kMath.times(kMath.logistic(sum(g), 3), x); };
      cells[i] = kMath.saturate(kMath.scale(gated(kInputGate, kMath.tanh(sum(kCellGate), 3)), -4) +
                                gated(kForgetGate, cells[i]));
      const int64_t hidden = gated(kOutputGate, kMath.tanh(kMath.scale(cells[i], 1), 3));
      outputs.push_back(128 + std::clamp<int64_t>(rounding_shift(hidden, 8), INT8_MIN, INT8_MAX));
    }
    write_integers(outputs, out[0]);
    write_integers(cells, out[1]);
  });
}

}  // namespace tensorlane::tflite
