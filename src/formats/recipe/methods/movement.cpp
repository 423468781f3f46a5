// Methods that move elements to places that are known beforehand.
#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "base/error.h"
#include "formats/recipe/method.h"
#include "graph/shape_rules.h"
#include "ops/padding.h"

namespace tensorlane::recipe {
namespace {

// The specification's limit on the parts of a concat or a split.
void check_part_count(int64_t count) {
  constexpr int64_t kMost = 8192;
  if (count < 1 || count > kMost) invalid("there must be 1 to ", kMost, " parts, not ", count);
}

Value concat(Builder& b, const MethodCall& call) {
  const Values parts = call.list("inputs");
  check_part_count(std::ssize(parts));
  return b.concat(parts, call.axis());
}

Values split(Builder& b, const MethodCall& call) {
  const int64_t length = call.input().dim(call.axis());
  const bool is_list = call.is_list("splits");
  const int64_t count = is_list ? std::ssize(call.integers("splits")) : call.integer("splits");
  check_part_count(count);
  const Ints sizes = is_list ? call.integers("splits") : Ints(count, length / count);
  if (std::reduce(sizes.begin(), sizes.end()) != length)
    invalid("cannot split the size ", length, " into ", is_list ? text(sizes) : text(count, " equal parts"));
  Values parts;
  int64_t start = 0;
  for (const int64_t size : sizes)
    parts.push_back(b.slice_axis(call.input(), call.axis(), std::exchange(start, start + size), size));
  return parts;
}

Value expand(Builder& b, const MethodCall& call) { return b.broadcast(call.input(), call.integers("newShape")); }

Value reshape(Builder& b, const MethodCall& call) { return b.reshape(call.input(), call.integers("newShape")); }

Value transpose(Builder& b, const MethodCall& call) {
  Ints reversed = iota(call.input().rank());
  std::ranges::reverse(reversed);
  return b.transpose(call.input(), call.integers("permutation", reversed));
}

Value reverse(Builder& b, const MethodCall& call) {
  Value x = call.input();
  for (const int64_t axis : call.axes(iota(x.rank()))) x = b.reverse(x, axis);
  return x;
}

Value slice(Builder& b, const MethodCall& call) {
  const Value x = call.input();
  Slice range{call.integers("starts"), call.integers("strides", Ints(x.rank(), 1))};
  Shape counts = slice_shape(x.shape(), {range.starts, Ints(x.rank(), 1)}, call.integers("sizes"));
  if (std::ranges::count(range.strides, 0) > 0) invalid("the strides ", range.strides, " must be positive");
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    counts[axis] = (counts[axis] + range.strides[axis] - 1) / range.strides[axis];
    if (counts[axis] == 1) range.strides[axis] = 1;
  }
  return b.slice(x, range, counts);
}

Value tile(Builder& b, const MethodCall& call) {
  const Ints repetitions = call.integers("repetitions", Ints(call.input().rank(), 0));
  if (std::ranges::count(repetitions, 0) > 0) invalid("the repetitions ", repetitions, " must be positive");
  return tiled(b, call.input(), repetitions);
}

Value pad(Builder& b, const MethodCall& call) {
  const Value x = call.input();
  const std::string_view mode = call.choice("mode", {"constant", "edge", "reflection"});
  const Value fill = b.constant(call.scalar("value", x.dtype(), 0));
  const Pad amounts{call.integers("beginningPadding"), call.integers("endingPadding")};
  checked_type(x.dtype(), pad_shape(x.shape(), amounts));
  if (mode == "constant") return pad_with_scalar(b, x, amounts, fill);
  return pad_from_edges(b, x, amounts, mode == "edge" ? PadMode::kEdge : PadMode::kReflect);
}

Value triangular(Builder& b, const MethodCall& call) {
  const Value x = call.input();
  const int64_t offset = std::clamp(call.signed_integer("diagonal", 0), -x.dim(-2), x.dim(-1));
  if (is_checking(b)) return x;
  Ints starts = iota(x.dim(-2));
  for (int64_t& start : starts) start += offset;
  const Value columns = b.indices(iota(x.dim(-1)));
  const Value kept = b.binary(call.flag("upper", true) ? BinaryOp::kGreaterEqual : BinaryOp::kLessEqual, columns,
                              b.reshape(b.indices(starts), {-1, 1}));
  return b.select(kept, x, b.scalar(0, x.element()));
}

constexpr auto kConcat = std::to_array<Rule>({{"inputs", kAny, 1}, {"output", kAny, 1}});
constexpr auto kSplit = std::to_array<Rule>({{"input", kAny, 1}, {"outputs", kAny, 1}});
constexpr auto kOfMatrices = std::to_array<Rule>({{"input", kAny, 2}, {"output", kAny, 2}});

constexpr auto kMethods = std::to_array<Method>({
    {"concat", concat, kConcat, Halves::kKept},
    {"expand", expand, kOfAny, Halves::kKept},
    {"pad", pad, kOfAny, Halves::kKept},
    {"reshape", reshape, kOfAny, Halves::kKept},
    {"reverse", reverse, kOfAny, Halves::kKept},
    {"slice", slice, kOfAny, Halves::kKept},
    {"split", split, kSplit, Halves::kKept},
    {"tile", tile, kOfAny, Halves::kKept},
    {"transpose", transpose, kOfAny, Halves::kKept},
    {"triangular", triangular, kOfMatrices, Halves::kKept},
});

}  // namespace

Methods movement_methods() { return kMethods; }

}  // namespace tensorlane::recipe
