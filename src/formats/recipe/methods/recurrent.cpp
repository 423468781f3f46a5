// GRU and LSTM layers, and their cells. Terms are added in the specification's order.
#include "ops/recurrent.h"

#include <array>

#include "base/error.h"
#include "formats/recipe/method.h"
#include "ops/scan.h"

namespace tensorlane::recipe {
namespace {

enum class Kind : uint8_t { kGru, kLstm };

// One direction of a layer. The input's weights are applied to all steps at once, before the cell.
struct CellWeights {
  Value input;
  Value recurrent;
  Value bias;
  Value recurrent_bias;
  Value peephole;
};

class Cell {
 public:
  explicit Cell(const MethodCall& call)
      : is_lstm_(call.variant<Kind>() == Kind::kLstm),
        size_(call.integer("hiddenSize")),
        layout_(is_lstm_ ? call.choice("layout", {"iofg", "ifgo"}) : call.choice("layout", {"zrn", "rzn"})),
        resets_after_(call.flag("resetAfter", true)),
        activations_{"sigmoid", "tanh", "tanh"} {
    if (call.find("activations") == nullptr) return;
    const std::vector<std::string_view> given = call.strings("activations");
    if (given.size() != layout_.size() - 1) invalid("there must be ", layout_.size() - 1, " activations");
    for (size_t i = 0; i < given.size(); ++i)
      activations_[i] = choice_in(given[i], "an activation", {"relu", "sigmoid", "tanh"});
  }

  int64_t size() const { return size_; }
  size_t state_count() const { return is_lstm_ ? 2 : 1; }

  // Each has the axes of `outer` before its own.
  CellWeights read_weights(const MethodCall& call, const Shape& outer) const {
    const int64_t rows = size_ * std::ssize(layout_);
    const auto read = [&](const char* name, const Shape& shape) { return call.optional(name, joined(outer, shape)); };
    read("weight", {rows, call.input().dim(-1)});
    read("recurrentWeight", {rows, size_});
    return {call.operand("weight"), call.operand("recurrentWeight"), read("bias", {rows}),
            read("recurrentBias", {rows}), read("peepholeWeight", {3 * size_})};
  }

  // `projected` is the step's input times its weights.
  Values advance(Builder& b, const CellWeights& w, Value projected, const Values& states) const {
    const CellActivation activate = [this](Builder& builder, CellPart part, Value x) {
      const std::string_view name = activations_[static_cast<size_t>(part)];
      if (name == "relu") return builder.clamp(x, {.min = 0});
      return builder.unary({.op = name == "tanh" ? UnaryOp::kTanh : UnaryOp::kSigmoid, .denormals = Denormals::kExact},
                           x);
    };
    if (is_lstm_) return lstm_step(b, lstm(b, w, projected, states[0]), states[1], activate);
    return {gru_step(b, gru(b, w, projected, states[0]), states[0], activate)};
  }

 private:
  Value gate(Builder& b, Value x, char letter, int64_t axis = -1) const {
    return part(b, x, layout_.find(letter), axis);
  }

  Value part(Builder& b, Value x, size_t index, int64_t axis) const {
    return x ? b.slice_axis(x, axis, static_cast<int64_t>(index) * size_, size_) : x;
  }

  GruStep gru(Builder& b, const CellWeights& w, Value projected, Value hidden) const {
    const auto terms = [&](char letter, bool has_product) {
      return GruStep::Gate{gate(b, projected, letter),
                           has_product ? b.matmul(hidden, gate(b, w.recurrent, letter, 0), {}, {true}) : Value(),
                           gate(b, w.bias, letter), gate(b, w.recurrent_bias, letter)};
    };
    return {terms('z', true), terms('r', true), terms('n', resets_after_),
            resets_after_ ? Value() : gate(b, w.recurrent, 'n', 0)};
  }

  LstmStep lstm(Builder& b, const CellWeights& w, Value projected, Value hidden) const {
    const Value products = b.add(projected, b.matmul(hidden, w.recurrent, {}, {true}));
    const Value sums = add_optional(b, products, add_optional(b, w.bias, w.recurrent_bias));
    const auto terms = [&](char letter) {
      const size_t peephole = std::string_view("iof").find(letter);
      return LstmStep::Gate{gate(b, sums, letter), letter == 'g' ? Value() : part(b, w.peephole, peephole, 0)};
    };
    return {.gates = {terms('i'), terms('f'), terms('g'), terms('o')}, .peeps_at_new_cell = false};
  }

  bool is_lstm_;
  int64_t size_;
  // A letter for each gate.
  std::string_view layout_;
  bool resets_after_;
  // These are indexed by CellPart.
  std::array<std::string_view, 3> activations_;
};

Values one_step(Builder& b, const MethodCall& call) {
  const Cell cell(call);
  const CellWeights weights = cell.read_weights(call, {});
  Values states;
  for (const char* name : {"hiddenState", "cellState"}) {
    call.optional(name, {call.input().dim(0), cell.size()});
    if (states.size() < cell.state_count()) states.push_back(call.operand(name));
  }
  return cell.advance(b, weights, b.matmul(call.input(), weights.input, {}, {true}), states);
}

// Gives the last states, and then the hidden one at each step. Each has an axis of size 1 for the direction.
Values one_direction(Builder& b, const MethodCall& call, const Cell& cell, int64_t direction, int64_t directions,
                     bool backward) {
  const CellWeights all = cell.read_weights(call, {directions});
  const auto own = [&](Value x) {
    return x ? b.reshape(b.slice_axis(x, 0, direction, 1), axes_between(x.shape(), 1)) : x;
  };
  const auto directed = [&](Value x) { return backward ? b.reverse(x, 0) : x; };
  const Shape shape{call.input().dim(1), cell.size()};
  Values states;
  for (const char* name : {"initialHiddenState", "initialCellState"}) {
    const Value given = own(call.optional(name, joined({directions}, shape)));
    if (states.size() < cell.state_count()) states.push_back(given ? given : b.broadcast(b.scalar(0), shape));
  }
  const Value projected = directed(b.matmul(call.input(), own(all.input), {}, {true}));
  Values results = scan(b, {projected}, states, [&](ScanStep& step) {
    const CellWeights weights{{},
                              step.use(own(all.recurrent)),
                              step.use(own(all.bias)),
                              step.use(own(all.recurrent_bias)),
                              step.use(own(all.peephole))};
    return cell.advance(step.b, weights, step.items[0], step.states);
  });
  results.push_back(directed(results[0]));
  results.erase(results.begin());
  for (Value& result : results) result = b.expand_dims(result, -3);
  return results;
}

Values layer(Builder& b, const MethodCall& call) {
  const Cell cell(call);
  if (call.input().dim(0) != call.integer("steps"))
    invalid("the input ", call.input().shape(), " does not have ", call.integer("steps"), " steps");
  const std::string_view direction = call.choice("direction", {"forward", "backward", "both"});
  Values results = one_direction(b, call, cell, 0, direction == "both" ? 2 : 1, direction == "backward");
  if (direction == "both") {
    const Values backward = one_direction(b, call, cell, 1, 2, true);
    for (size_t i = 0; i < results.size(); ++i) results[i] = b.concat({results[i], backward[i]}, -3);
  }
  if (!call.flag("returnSequence")) results.pop_back();
  return results;
}

constexpr Rule of_rank(const char* name, uint8_t rank) { return {name, kFloats, rank, rank}; }

constexpr std::array kGru{of_rank("input", 3),   of_rank("weight", 3),        of_rank("recurrentWeight", 3),
                          of_rank("bias", 2),    of_rank("recurrentBias", 2), of_rank("initialHiddenState", 3),
                          of_rank("output0", 3), of_rank("output1", 4)};
constexpr std::array kGruCell{of_rank("input", 2),       of_rank("weight", 2), of_rank("recurrentWeight", 2),
                              of_rank("hiddenState", 2), of_rank("bias", 1),   of_rank("recurrentBias", 1),
                              of_rank("output", 2)};
constexpr std::array kLstm{of_rank("input", 3),
                           of_rank("weight", 3),
                           of_rank("recurrentWeight", 3),
                           of_rank("bias", 2),
                           of_rank("recurrentBias", 2),
                           of_rank("peepholeWeight", 2),
                           of_rank("initialHiddenState", 3),
                           of_rank("initialCellState", 3),
                           of_rank("output0", 3),
                           of_rank("output1", 3),
                           of_rank("output2", 4)};
constexpr std::array kLstmCell{of_rank("input", 2),         of_rank("weight", 2),         of_rank("recurrentWeight", 2),
                               of_rank("hiddenState", 2),   of_rank("cellState", 2),      of_rank("bias", 1),
                               of_rank("recurrentBias", 1), of_rank("peepholeWeight", 1), of_rank("output0", 2),
                               of_rank("output1", 2)};

constexpr auto kMethods = std::to_array<Method>({
    {"gru", layer, kGru, Kind::kGru},
    {"gruCell", one_step, kGruCell, Kind::kGru},
    {"lstm", layer, kLstm, Kind::kLstm},
    {"lstmCell", one_step, kLstmCell, Kind::kLstm},
});

}  // namespace

Methods recurrent_methods() { return kMethods; }

}  // namespace tensorlane::recipe
