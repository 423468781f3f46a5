// Sequences of tensors. One is held as two tensors: the elements of all its items in a row, and its layout, which has
// each item's rank and then its sizes. So a sequence passes through stages, calls and loops as any tensors do.
#include <algorithm>

#include "base/budget.h"
#include "formats/onnx/operators/formulas.h"
#include "graph/shape_rules.h"
#include "ops/slicing.h"

namespace tensorlane::onnx {
namespace {

// The node's first input takes the places 0 and 1.
class Sequence {
 public:
  Sequence(Builder& b, const Operator& op) : b_(b) {
    op.interpret_unless_constant({1});
    elements_ = op.input(0);
    layout_ = op.ints(1);
    for (size_t at = 0; at < layout_.size(); at += 1 + layout_[at]) {
      places_.push_back(static_cast<int64_t>(at));
      offsets_.push_back(offsets_.back() + element_count(std::span(layout_).subspan(at + 1, layout_[at])));
    }
    places_.push_back(std::ssize(layout_));
  }

  int64_t length() const { return std::ssize(offsets_) - 1; }

  // Reads a position, which counts from the end if it is negative. The last that is valid is the default.
  int64_t position(const Operator& op, size_t input, int64_t count) const {
    op.interpret_unless_constant({input});
    const int64_t given = op.has_input(input) ? op.choice(input) : count - 1;
    if (given < -length() || given >= count)
      bad_input("the position ", given, " is out of range for a sequence of ", length());
    return given < 0 ? given + length() : given;
  }

  Value at(int64_t i) const {
    return b_.reshape(between(i, i + 1), axes_between(layout_, places_[i] + 1, places_[i + 1]));
  }

  // Gives the sequence with `items` in place of those from `first` up to `last`.
  Values spliced(int64_t first, int64_t last, const Values& items) const;

 private:
  Value between(int64_t first, int64_t last) const {
    return b_.slice_axis(elements_, 0, offsets_[first], offsets_[last] - offsets_[first]);
  }

  Builder& b_;
  Value elements_;
  Ints layout_;
  // These say where each item starts in the layout and among the elements, and then where the last one ends.
  Ints places_;
  Ints offsets_{0};
};

Values pack(Builder& b, const Values& items, const ElementType& element) {
  Values parts{b.zeros({element, {0}})};
  Ints layout;
  for (const Value item : items) {
    parts.push_back(b.reshape(item, {item.count()}));
    layout = joined(std::move(layout), joined({std::ssize(item.shape())}, item.shape()));
  }
  return {b.concat(parts, 0), int64s(b, layout, {std::ssize(layout)})};
}

// An empty sequence takes the type of its first item, since that of a SequenceMap's is not known before.
Values Sequence::spliced(int64_t first, int64_t last, const Values& items) const {
  Values middle = pack(b_, items, (items.empty() ? elements_ : items[0]).element());
  if (length() == 0) return middle;
  const Value layout = int64s(b_, layout_, {std::ssize(layout_)});
  const Value after = b_.slice_axis(layout, 0, places_[last], layout.count() - places_[last]);
  return {b_.concat({between(0, first), middle[0], between(last, length())}, 0),
          b_.concat({b_.slice_axis(layout, 0, 0, places_[first]), middle[1], after}, 0)};
}

Values empty(Builder& b, const Operator& op) { return pack(b, {}, op.get_dtype("dtype", DType::kFloat32)); }

Values construct(Builder& b, const Operator& op) { return pack(b, op.inputs(), op.input(0).element()); }

Value length(Builder& b, const Operator& op) { return int64s(b, {Sequence(b, op).length()}, {}); }

Value item_at(Builder& b, const Operator& op) {
  const Sequence sequence(b, op);
  if (!op.has_input(2)) malformed("the position is missing");
  return sequence.at(sequence.position(op, 2, sequence.length()));
}

Values insert(Builder& b, const Operator& op) {
  const Sequence sequence(b, op);
  const int64_t position = sequence.position(op, 3, sequence.length() + 1);
  return sequence.spliced(position, position, {op.input(2)});
}

Values erase(Builder& b, const Operator& op) {
  const Sequence sequence(b, op);
  const int64_t position = sequence.position(op, 2, sequence.length());
  return sequence.spliced(position, position + 1, {});
}

Values split(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  const int64_t axis = op.get_int("axis", 0);
  Ints sizes = op.has_input(1) ? op.ints(1) : Ints{1};
  const bool are_equal = !op.has_input(1) || op.input(1).rank() == 0;
  if (are_equal) {
    const int64_t each = sizes[0];
    if (each < 1) invalid("cannot split into parts of ", each);
    charge_work(256 * static_cast<double>(x.dim(axis)) / static_cast<double>(each));
    sizes.assign(x.dim(axis) / each, each);
    if (x.dim(axis) % each > 0) sizes.push_back(x.dim(axis) % each);
  }
  Values items = split_into(b, x, axis, sizes);
  // The standard ignores `keepdims` if a size is given. onnxruntime does not, and PyTorch's `unbind` relies on that.
  if (are_equal && !op.get_flag("keepdims", true) && std::ssize(items) == x.dim(axis)) {
    for (Value& item : items) item = b.reshape(item, reduce_shape(x.shape(), {axis}, false));
  }
  return pack(b, items, x.element());
}

Value concat(Builder& b, const Operator& op) {
  const Sequence sequence(b, op);
  const int64_t axis = op.get_int("axis");
  if (sequence.length() == 0) bad_input("the sequence is empty");
  Values items;
  for (int64_t i = 0; i < sequence.length(); ++i)
    items.push_back(op.get_flag("new_axis") ? b.expand_dims(sequence.at(i), axis) : sequence.at(i));
  return b.concat(items, axis);
}

constexpr int kReads = Lowering::kReadsSequence | Lowering::kAsStored;
constexpr int kGives = Lowering::kGivesSequence | Lowering::kAsStored;

constexpr auto kOperators = std::to_array<Lowering>({
    {"ConcatFromSequence", concat, kReads},
    {"SequenceAt", item_at, kReads},
    {"SequenceConstruct", construct, kGives},
    {"SequenceEmpty", empty, kGives},
    {"SequenceErase", erase, kReads | kGives},
    {"SequenceInsert", insert, kReads | kGives},
    {"SequenceLength", length, kReads},
    {"SplitToSequence", split, kGives},
});

}  // namespace

Family sequence_operators() { return kOperators; }

}  // namespace tensorlane::onnx
