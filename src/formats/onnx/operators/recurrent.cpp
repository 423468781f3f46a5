#include "formats/onnx/operators/recurrent.h"

#include <algorithm>
#include <array>

#include "base/budget.h"
#include "formats/onnx/lowering.h"
#include "formats/onnx/operators/cell_activations.h"
#include "ops/recurrent.h"
#include "ops/scan.h"

namespace tensorlane::onnx {
namespace {

enum Input : uint8_t { kWeights = 1, kRecurrent, kBias, kLengths, kHidden, kCell, kPeepholes };

Value row_of(Builder& b, Value x, int64_t row) {
  return b.reshape(b.slice_axis(x, 0, row, 1), axes_between(x.shape(), 1));
}

// An RNN, a GRU or an LSTM, which have one, three and four gates.
class Layer {
 public:
  Layer(Builder& b, const Operator& op, int64_t gates, int64_t units, const WeightProduct& multiply)
      : b_(b),
        op_(op),
        multiply_(multiply),
        gates_(gates),
        units_(units),
        direction_(op.get_choice("direction", {"forward", "reverse", "bidirectional"})),
        directions_(direction_ == 2 ? 2 : 1),
        parts_(std::max<size_t>(gates - 1, 1)),
        activations_(read_activations(op, parts_, directions_)),
        clip_(static_cast<float>(op.get_float("clip", HUGE_VALF))),
        resets_product_(gates == 3 && op.get_flag("linear_before_reset")) {
    if (op.get_int("hidden_size", units) != units)
      invalid("the hidden_size does not match weights of ", units, " units");
    for (const size_t i : {kWeights, kRecurrent}) {
      if (op.input(i).dims<3>()[0] != directions_)
        invalid("the weights ", op.input(i).shape(), " are not for ", directions_, " direction(s)");
    }
  }

  Values lower() const {
    const bool batch_first = op_.get_flag("layout");
    const auto laid_out = [&](Value x) { return batch_first ? b_.transpose(x, {1, 0, 2}) : x; };
    const Value x = laid_out(op_.input(0));
    const auto [steps, batch, depth] = x.dims<3>();
    const Value zero = b_.scalar(0, x.element());
    const Shape state{directions_, batch, units_};
    Values firsts;
    for (size_t i = kHidden; i <= (gates_ == 4 ? kCell : kHidden); ++i)
      firsts.push_back(op_.has_input(i) ? laid_out(op_.input(i)).require_shape(state) : b_.broadcast(zero, state));
    const Value running = find_running(steps, batch);
    Values results;
    for (int64_t direction = 0; direction < directions_; ++direction) {
      Values states;
      for (const Value first : firsts) states.push_back(row_of(b_, first, direction));
      Values ends = run(direction, x, running, states);
      for (size_t i = 0; i < ends.size(); ++i) {
        // An output is 0 after its sequence has ended, and so is the last state of an empty sequence.
        if (running) ends[i] = b_.select(i == 0 ? running : row_of(b_, running, 0), ends[i], zero);
        ends[i] = b_.expand_dims(ends[i], -3);
        if (direction > 0) ends[i] = b_.concat({results[i], ends[i]}, -3);
      }
      results = ends;
    }
    for (Value& y : results) y = y.rank() == 3 ? laid_out(y) : batch_first ? b_.transpose(y, {2, 0, 1, 3}) : y;
    return results;
  }

 private:
  // Gives bool of [steps, batch, 1], for whether a step is within its sequence. It is omitted if all are.
  Value find_running(int64_t steps, int64_t batch) const {
    if (!op_.has_input(kLengths) || steps == 0) return {};
    const Value lengths = op_.input(kLengths).require_shape({batch});
    if (lengths.is_constant() && read_integers(lengths.constant().tensor()) == Ints(batch, steps)) return {};
    charge_work(8 * static_cast<double>(steps));
    const Value counts = b_.indices(iota(steps + 1));
    // The gather refuses a length that is out of range.
    return b_.binary(BinaryOp::kLess, b_.reshape(b_.slice_axis(counts, 0, 0, steps), {steps, 1, 1}),
                     b_.expand_dims(b_.gather(counts, lengths, 0), 1));
  }

  // Gives one direction's row of an input that has `count` numbers for each unit. It is omitted if the input is.
  Value parameter(size_t i, int64_t direction, int64_t count) const {
    return op_.has_input(i) ? row_of(b_, op_.input(i).require_shape({directions_, count * units_}), direction)
                            : Value();
  }

  Value part(Builder& b, Value x, int64_t first, int64_t count = 1) const {
    return x ? b.slice_axis(x, -1, first * units_, count * units_) : x;
  }

  // Gives the results of `Scan`. The input's product and the biases are added up for all the steps at once.
  Values run(int64_t direction, Value x, Value running, Values states) const {
    const auto ordered = [&](Value items) { return direction_ == 1 || direction == 1 ? b_.reverse(items, 0) : items; };
    const auto [steps, batch, depth] = x.dims<3>();
    const Place outer{b_, [](Value value) { return value; }};
    Value sums = multiply_(outer, b_.reshape(ordered(x), {steps * batch, depth}), kWeights, direction);
    sums.require_shape({steps * batch, gates_ * units_});
    if (const Value bias = parameter(kBias, direction, 2 * gates_)) {
      const Value recurrent =
          resets_product_ ? b_.pad(part(b_, bias, 3, 2), {{0}, {units_}}) : part(b_, bias, gates_, gates_);
      sums = b_.add(sums, b_.add(part(b_, bias, 0, gates_), recurrent));
    }
    Values sequences{b_.reshape(sums, {steps, batch, gates_ * units_})};
    if (running) sequences.push_back(ordered(running));
    if (steps == 1) {
      for (Value& sequence : sequences) sequence = row_of(b_, sequence, 0);
      states = advance(outer, direction, sequences, states);
      states.insert(states.begin(), b_.expand_dims(states[0], 0));
      return states;
    }
    Values results = scan(b_, sequences, states, [&](ScanStep& step) {
      return advance({step.b, [&](Value value) { return step.use(value); }}, direction, step.items, step.states);
    });
    results[0] = ordered(results[0]);
    return results;
  }

  Values advance(const Place& place, int64_t direction, const Values& items, const Values& states) const {
    Builder& b = place.b;
    // As in onnxruntime, the cell state is not clipped.
    const CellActivation activate = [&](Builder& /*b*/, CellPart where, Value x) {
      const NamedActivation& activation = activations_[direction * parts_ + static_cast<size_t>(where)];
      return activation.apply(b, where == CellPart::kOutput ? x : b.clamp(x, {-clip_, clip_}));
    };
    Values next;
    if (gates_ == 3) {
      next = {gru_step(b, gru_gates(place, direction, items[0], states[0]), states[0], activate)};
    } else {
      const Value sums =
          b.add(multiply_(place, states[0], kRecurrent, direction).require_shape(items[0].shape()), items[0]);
      next = gates_ == 1 ? Values{activate(b, CellPart::kGate, sums)}
                         : lstm_step(b, lstm_gates(place, direction, sums), states[1], activate);
    }
    for (size_t i = 0; i < next.size() && items.size() > 1; ++i) next[i] = b.select(items[1], next[i], states[i]);
    return next;
  }

  LstmStep lstm_gates(const Place& place, int64_t direction, Value sums) const {
    const Value peepholes = parameter(kPeepholes, direction, 3);
    LstmStep step;
    int64_t i = 0;
    for (const LstmGateIndex gate : {kInputGate, kOutputGate, kForgetGate, kCellGate}) {
      step.gates[gate] = {part(place.b, sums, i), i < 3 ? place.use(part(b_, peepholes, i)) : Value()};
      ++i;
    }
    if (op_.get_flag("input_forget")) step.gates[kForgetGate] = {};
    return step;
  }

  GruStep gru_gates(const Place& place, int64_t direction, Value sums, Value hidden) const {
    Builder& b = place.b;
    const Value weights = row_of(b_, op_.input(kRecurrent).require_shape({directions_, 3 * units_, units_}), direction);
    const Value products =
        b.matmul(hidden, place.use(b_.slice_axis(weights, 0, 0, (resets_product_ ? 3 : 2) * units_)), {}, {true});
    GruStep step{
        {part(b, sums, 0), part(b, products, 0)}, {part(b, sums, 1), part(b, products, 1)}, {part(b, sums, 2)}};
    if (resets_product_) {
      step.candidate.recurrent = part(b, products, 2);
      step.candidate.recurrent_bias = place.use(part(b_, parameter(kBias, direction, 6), 5));
    } else {
      step.candidate_weights = place.use(b_.slice_axis(weights, 0, 2 * units_, units_));
    }
    return step;
  }

  Builder& b_;
  const Operator& op_;
  const WeightProduct& multiply_;
  int64_t gates_;
  int64_t units_;
  // The position of the attribute's choice.
  size_t direction_;
  int64_t directions_;
  size_t parts_;
  std::array<NamedActivation, 6> activations_;
  float clip_;
  bool resets_product_;
};

Values float_layer(Builder& b, const Operator& op, int64_t gates) {
  const WeightProduct multiply = [&](const Place& place, Value x, size_t input, int64_t direction) {
    return place.b.matmul(x, place.use(row_of(b, op.input(input), direction)), {}, {true});
  };
  return Layer(b, op, gates, op.input(kRecurrent).dim(-1), multiply).lower();
}

constexpr Lowering kOperators[] = {
    {"GRU", +[](Builder& b, const Operator& op) { return float_layer(b, op, 3); }},
    {"LSTM", +[](Builder& b, const Operator& op) { return float_layer(b, op, 4); }},
    {"RNN", +[](Builder& b, const Operator& op) { return float_layer(b, op, 1); }},
};

}  // namespace

Values lstm(Builder& b, const Operator& op, int64_t units, const WeightProduct& multiply) {
  return Layer(b, op, 4, units, multiply).lower();
}

Family recurrent_operators() { return kOperators; }

}  // namespace tensorlane::onnx
