// The LSTMs with integer activations. A rounding error can grow from one time step to the next, so these round exactly
// as TFLite does.
#include <cmath>

#include "base/budget.h"
#include "formats/tflite/operators/lstm_cell.h"
#include "formats/tflite/operators/weights.h"
#include "numerics/fixed_point.h"
#include "numerics/fixed_point_lanes.h"
#include "numerics/integer_products.h"
#include "ops/scan.h"

namespace tensorlane::tflite {
namespace {

constexpr FixedMath kMath(16);
// The scales of what goes into an activation, and of what comes out.
constexpr float kSumScale = 0x1p-12F;
constexpr float kGateScale = 0x1p-15F;

// TFLite names its kernels by the bits of their activations and weights, and then of their gates' sums.
enum class Variant : uint8_t { k8x8To16, k8x8To8, k16x8 };

constexpr IntegerRange kInt16Range{INT16_MIN, INT16_MAX};
constexpr IntegerRange kInt32Range{INT32_MIN, INT32_MAX};

using Integers = std::span<int32_t>;

int32_t saturate(int64_t x, IntegerRange range) { return static_cast<int32_t>(std::clamp(x, range.min, range.max)); }
int32_t to_int16(int64_t x) { return saturate(x, kInt16Range); }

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

// Adds `addends` to 16-bit `sums`, and saturates to 16 bits.
void add_saturating(WordRow sums, WordRow addends) {
  for (size_t i = 0; i < sums.size(); ++i)
    sums[i] = clamp_lanes(sums[i] + clamp_lanes(addends[i], -(1 << 16), 1 << 16), INT16_MIN, INT16_MAX);
}

void clear(WordRow row) { std::memset(row.data(), 0, row.size_bytes()); }

// A matrix of int8 weights, a bias, and the factor that takes their sums to another scale.
class Dense {
 public:
  Dense() = default;
  // The inputs have 16 bits if it is `wide`, and otherwise 8.
  Dense(Value weights, Value bias, const Shape& shape, float input_scale, int32_t input_zero, float output_scale,
        bool wide)
      : weights_(constant_of(weights.require_shape(shape).require_dtype(DType::kInt8)).bytes),
        length_(shape[1]),
        bias_(integers_of(bias, shape[0])),
        factor_(wide ? double{weights.element().scale()} * input_scale / output_scale
                     : weights.element().scale() * input_scale / output_scale),
        wide_(wide) {
    // The products with the zero point go into the bias.
    charge_work(static_cast<double>(weights_.size()) / 16);
    const Bytes ones = Bytes::uninitialized(2 * length_);
    std::ranges::fill(ones.as<int16_t>(), 1);
    const Bytes scratch = Bytes::uninitialized(words_for(bias_.size()) * sizeof(Words));
    const Ints totals = long_sums(ones.as<int16_t>().data(), scratch.as<Words>());
    bool fits = !wide;
    for (size_t i = 0; i < bias_.size(); ++i) {
      bias_[i] = std::clamp(bias_[i], -(int64_t{1} << 47), int64_t{1} << 47) - input_zero * totals[i];
      fits &= std::abs(bias_[i]) + (static_cast<int64_t>(length_) << 14) <= INT32_MAX;
      integers_in(scratch.as<Words>())[i] = static_cast<int32_t>(bias_[i]);
    }
    if (fits) short_bias_ = scratch;
  }

  explicit operator bool() const { return static_cast<bool>(weights_); }
  // Whether every sum fits in 32 bits.
  bool is_vectorized() const { return !weights_ || short_bias_; }

  // `x` is as it is stored. The results saturate to 32 bits.
  void apply(const int16_t* x, WordRow results) const {
    charge_compiled_work(16 * static_cast<double>(weights_.size()));
    if (short_bias_) {
      std::memcpy(results.data(), short_bias_.data(), short_bias_.size());
      add_columns(x, 0, length_, results);
      return scale_row(results, factor_);
    }
    const Ints sums = long_sums(x, results);
    for (size_t i = 0; i < sums.size(); ++i) {
      const int64_t sum = sums[i] + bias_[i];
      integers_in(results)[i] =
          wide_ ? saturate(factor_.times_wide(sum), kInt32Range) : factor_.times(saturate(sum, kInt32Range));
    }
  }

 private:
  void add_columns(const int16_t* x, size_t first, size_t count, WordRow sums) const {
    add_products({weights_.data() + first, length_, false}, {x + first}, count, bias_.size(), sums);
  }

  // A block of 256 products cannot overflow 32 bits.
  Ints long_sums(const int16_t* x, WordRow scratch) const {
    Ints sums(bias_.size());
    for (size_t first = 0; first < length_; first += 256) {
      clear(scratch);
      add_columns(x, first, std::min<size_t>(length_ - first, 256), scratch);
      for (size_t i = 0; i < sums.size(); ++i) sums[i] += integers_in(scratch)[i];
    }
    return sums;
  }

  Bytes weights_;
  size_t length_ = 0;
  Ints bias_;
  Bytes short_bias_;
  FixedPoint factor_;
  bool wide_ = false;
};

// Layer normalization, to the scale that an activation takes.
struct Norm {
  // The mean has 10 more fraction bits than the values.
  void in_integers(Integers values) const {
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

  void in_floats(Integers values) const {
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
  void add(const int16_t* x, WordRow sums, WordRow scratch) const {
    dense.apply(x, scratch);
    if (!through) return add_saturating(sums, scratch);
    offset_row(scratch, 0, *through);
    scale_row(scratch, widening);
    for (size_t i = 0; i < sums.size(); ++i) sums[i] += scratch[i];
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

// What one row of a batch works on. The input and the last output are as they are stored.
struct Work {
  const int16_t* x;
  const int16_t* output;
  WordRow memory;
  WordRow scratch;
};

class IntegerCell {
 public:
  IntegerCell(const LstmCell& cell, Value x, const std::vector<ElementType>& intermediates)
      : variant_(x.dtype() == DType::kInt16   ? Variant::k16x8
                 : intermediates.size() == 12 ? Variant::k8x8To8
                                              : Variant::k8x8To16),
        cells_(cell.states[1].dim(1)),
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
    // LiteRT negates the hidden state's zero point.
    projection_ =
        Dense(cell.projection, cell.projection_bias, {cell.states[0].dim(1), cell.states[1].dim(1)}, hidden_.scale(),
              -to_int16(hidden_.zero_point()), output_.scale(), variant_ != Variant::k8x8To16);
  }

  // The other variants, and layer normalization, take most of their steps for one number at a time.
  bool is_vectorized() const {
    return variant_ == Variant::k8x8To16 && projection_.is_vectorized() &&
           std::ranges::all_of(gates_, [](const Gate& gate) {
             return gate.input.dense.is_vectorized() && gate.recurrent.dense.is_vectorized() &&
                    gate.norm.weights.empty();
           });
  }

  // Takes one time step's input and the two states, and gives the two new states.
  void operator()(Tensors in, Tensors out) const {
    const Bytes x = widened(in[0]);
    const Bytes output = widened(in[1]);
    const size_t outputs = in[1].shape()[1];
    const size_t size = words_for(cells_);
    const Bytes buffer = Bytes::zeroed((5 * size + words_for(outputs)) * sizeof(Words));
    const auto row = [&](size_t i) { return buffer.as<Words>().subspan(i * size, size); };
    const int32_t zero = in[2].type.element.zero_point();
    for (size_t i = 0; std::cmp_less(i, in[0].shape()[0]); ++i) {
      const Work work{x.as<int16_t>().data() + i * in[0].shape()[1], output.as<int16_t>().data() + i * outputs, row(0),
                      row(1)};
      const int16_t* const stored = in[2].bytes.as<int16_t>().data() + i * cells_;
      for (size_t j = 0; j < cells_; ++j) integers_in(work.memory)[j] = stored[j] - zero;
      remember(work, row(2), row(3), row(4));
      store_row(work.memory, out[1], i);
      store_row(reveal(work, row(2), buffer.as<Words>().subspan(5 * size)), out[0], i);
    }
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
      Term made{Dense(weights, bias, {cells, from.dim(-1)}, from.element().scale(), from.element().zero_point(),
                      through.scale(), variant_ == Variant::k16x8)};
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

  void squash(WordRow row, int integer_bits, bool is_tanh) const {
    if (variant_ == Variant::k8x8To16) return squash_row(row, integer_bits, is_tanh);
    for (int32_t& x : Integers(integers_in(row), cells_)) x = squash(x, integer_bits, is_tanh);
  }

  int32_t squash(int32_t x, int integer_bits, bool is_tanh) const {
    if (variant_ == Variant::k16x8) {
      const int32_t position = ((3 * x << integer_bits) + 4) >> 3;
      return is_tanh ? table_tanh(position) : table_logistic(position);
    }
    const float real = std::ldexp(static_cast<float>(x), integer_bits - 15);
    return to_int16(static_cast<int32_t>((is_tanh ? std::tanh(real) : 1 / (1 + std::exp(-real))) / kGateScale));
  }

  void open(size_t g, const Work& work, WordRow sums) const {
    const Gate& gate = gates_[g];
    clear(sums);
    gate.input.add(work.x, sums, work.scratch);
    gate.recurrent.add(work.output, sums, work.scratch);
    if (variant_ == Variant::k8x8To8) offset_row(sums, 0, kInt16Range);
    if (!gate.peephole.empty()) {
      for (size_t i = 0; i < cells_; ++i)
        integers_in(work.scratch)[i] = static_cast<int32_t>(gate.peephole[i]) * integers_in(work.memory)[i];
      scale_row(work.scratch, gate.peephole_factor);
      add_saturating(sums, work.scratch);
    }
    if (!gate.norm.weights.empty()) {
      const Integers values(integers_in(sums), cells_);
      variant_ == Variant::k8x8To8 ? gate.norm.in_floats(values) : gate.norm.in_integers(values);
    }
    squash(sums, 3, g == kCellGate);
  }

  // Multiplies 16-bit numbers, and divides by 2^bits with rounding. 16x8 rounds twice.
  Words product(Words a, Words b, int bits) const {
    return variant_ == Variant::k16x8 ? rounding_shift((a * b + 1) >> 1, bits - 1) : rounding_shift(a * b, bits);
  }

  // Updates the memory. The three rows are spare.
  void remember(const Work& work, WordRow kept, WordRow fresh, WordRow taken) const {
    const bool has_input_gate = static_cast<bool>(gates_[kInputGate].input.dense);
    open(kForgetGate, work, kept);
    open(kCellGate, work, fresh);
    if (has_input_gate) open(kInputGate, work, taken);
    for (size_t i = 0; i < kept.size(); ++i) {
      const Words share = has_input_gate ? taken[i] : INT16_MAX - kept[i];
      work.memory[i] = product(kept[i], work.memory[i], 15) + product(share, fresh[i], 15 + cell_bits_);
    }
    offset_row(work.memory, 0, cell_range_);
  }

  // Gives the output, which is in one of the two rows. The memory is overwritten.
  WordRow reveal(const Work& work, WordRow hidden, WordRow projected) const {
    open(kOutputGate, work, hidden);
    squash(work.memory, cell_bits_, true);
    for (size_t i = 0; i < hidden.size(); ++i)
      hidden[i] = variant_ == Variant::k8x8To8 ? product(hidden[i], work.memory[i], 15) : hidden[i] * work.memory[i];
    if (variant_ != Variant::k8x8To8) scale_row(hidden, hidden_factor_);
    const int64_t zero = hidden_.zero_point();
    if (!projection_) {
      offset_row(hidden, zero, output_range_);
      return hidden;
    }
    offset_row(hidden, -zero, variant_ == Variant::k8x8To16 ? IntegerRange{INT8_MIN, INT8_MAX} : kInt16Range);
    const Tensor stored = Tensor::uninitialized({DType::kInt16, {static_cast<int64_t>(cells_)}});
    store_row(hidden, stored, 0);
    projection_.apply(stored.bytes.as<int16_t>().data(), projected);
    offset_row(projected, output_.zero_point(), output_range_);
    return projected;
  }

  Variant variant_;
  size_t cells_;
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
    return step.b.emit(Opaque{.kernel = kernel, .is_vectorized = kernel.is_vectorized()},
                       {step.items[0], step.states[0], step.states[1]}, {step.states[0].type(), step.states[1].type()});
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
