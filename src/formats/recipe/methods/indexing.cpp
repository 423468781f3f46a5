// Gathers and scatters. A negative index counts from the end, and one out of range is the nearest in range.
#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "formats/recipe/method.h"

namespace tensorlane::recipe {
namespace {

Value multiples(Builder& b, int64_t count, int64_t step) {
  if (is_checking(b)) return b.input({DType::kInt32, {count}});
  Ints values = iota(count);
  for (int64_t& value : values) value *= step;
  return b.indices(values);
}

Value offsets_of(Builder& b, Value indices, int64_t size, int64_t stride) {
  // Looking them up in a table is quicker, and brings them into range too.
  constexpr int64_t kLongestTable = 1 << 16;
  if (size <= kLongestTable) return b.gather(multiples(b, size, stride), indices, Gather{.axis = 0, .clamps = true});
  Value wide = b.convert(indices, DType::kInt64);
  for (const auto& [op, operand] : {std::pair{BinaryOp::kMax, -size},
                                    {BinaryOp::kMin, size - 1},
                                    {BinaryOp::kFloorMod, size},
                                    {BinaryOp::kMul, stride}})
    wide = b.binary(op, wide, b.scalar(static_cast<double>(operand), DType::kInt64));
  return b.convert(wide, DType::kInt32);
}

// The input seen as rows, and the numbers of those that the indices stand for.
struct Selection {
  Value rows;
  Value numbers;

  Shape shape() const { return joined(numbers.shape(), axes_between(rows.shape(), 1)); }
};

Selection select_elements(Builder& b, const MethodCall& call) {
  const Value x = call.input();
  const Value indices = call.operand("indices");
  Shape expected = x.shape();
  if (indices.rank() == x.rank()) expected[call.axis()] = indices.dim(call.axis());
  call.optional("indices", expected);
  const AxisSplit split(x.shape(), call.axis());
  const Value outer = b.reshape(multiples(b, split.outer, split.size * split.inner), {-1, 1, 1});
  const Value starts = b.add(outer, multiples(b, split.inner, 1));
  const Value along = offsets_of(b, b.reshape(indices, {split.outer, -1, split.inner}), split.size, split.inner);
  return {b.reshape(x, {-1}), b.reshape(b.add(along, starts), expected)};
}

Selection select_slices(Builder& b, const MethodCall& call) {
  const Value x = call.input();
  const Value indices = call.operand("indices");
  const int64_t depth = indices.dim(-1);
  if (depth > std::ssize(x.shape())) invalid("indices of ", depth, " axes do not suit ", x.shape());
  Value numbers;
  for (int64_t axis = 0; axis < depth; ++axis) {
    const Value offsets =
        offsets_of(b, b.slice_axis(indices, -1, axis, 1), x.dim(axis), count_between(x.shape(), axis + 1, depth));
    numbers = numbers ? b.add(numbers, offsets) : offsets;
  }
  return {b.reshape(x, joined({-1}, axes_between(x.shape(), depth))),
          b.reshape(numbers, axes_between(indices.shape(), 0, indices.rank() - 1))};
}

enum class Unit : uint8_t { kElement, kSlice };

Selection select(Builder& b, const MethodCall& call) {
  return call.variant<Unit>() == Unit::kElement ? select_elements(b, call) : select_slices(b, call);
}

Value gather(Builder& b, const MethodCall& call) {
  return b.gather(call.input(), call.operand("indices"),
                  Gather{.axis = static_cast<size_t>(call.axis()), .clamps = true});
}

Value gather_selected(Builder& b, const MethodCall& call) {
  const Selection selection = select(b, call);
  return b.gather(selection.rows, selection.numbers, 0);
}

void overwrite_rows(Tensors inputs, Tensors outputs) {
  const Tensor& rows = inputs[0];
  const size_t size = rows.bytes.size() / rows.shape()[0];
  std::byte* to = outputs[0].bytes.data();
  std::copy_n(rows.bytes.data(), rows.bytes.size(), to);
  const std::byte* from = inputs[2].bytes.data();
  for (const int32_t number : inputs[1].bytes.as<int32_t>()) {
    std::copy_n(from, size, to + checked_index(number, rows.shape()[0]) * size);
    from += size;
  }
}

Value scatter(Builder& b, const MethodCall& call) {
  const Selection selection = select(b, call);
  call.optional("updates", selection.shape());
  return b.opaque_one({selection.rows, selection.numbers, call.operand("updates")}, call.input().type(),
                      overwrite_rows);
}

constexpr Types kIndices = types(DType::kInt32, DType::kUint32, DType::kInt64);
constexpr auto kGather = std::to_array<Rule>({{"input", kAny, 1}, {"indices", kIndices}, {"output", kAny}});
constexpr auto kGatherElements =
    std::to_array<Rule>({{"input", kAny, 1}, {"indices", kIndices, 1}, {"output", kAny, 1}});
constexpr auto kGatherSlices = std::to_array<Rule>({{"input", kAny, 1}, {"indices", kIndices, 1}, {"output", kAny}});
constexpr auto kScatterElements =
    std::to_array<Rule>({{"input", kAny, 1}, {"indices", kIndices, 1}, {"updates", kAny, 1}, {"output", kAny, 1}});
constexpr auto kScatterSlices =
    std::to_array<Rule>({{"input", kAny, 1}, {"indices", kIndices, 1}, {"updates", kAny}, {"output", kAny, 1}});

constexpr auto kMethods = std::to_array<Method>({
    {"gather", gather, kGather, Halves::kKept},
    {"gatherElements", gather_selected, kGatherElements, Unit::kElement, Halves::kKept},
    {"gatherND", gather_selected, kGatherSlices, Unit::kSlice, Halves::kKept},
    {"scatterElements", scatter, kScatterElements, Unit::kElement, Halves::kKept},
    {"scatterND", scatter, kScatterSlices, Unit::kSlice, Halves::kKept},
});

}  // namespace

Methods indexing_methods() { return kMethods; }

}  // namespace tensorlane::recipe
