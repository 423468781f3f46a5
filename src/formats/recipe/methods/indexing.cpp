// Gathers and scatters. A negative index counts from the end, and one out of range is the nearest in range.
#include "ops/indexing.h"

#include <array>

#include "formats/recipe/method.h"

namespace tensorlane::recipe {
namespace {

constexpr IndexRule kRule = IndexRule::kClamped;

Value gather(Builder& b, const MethodCall& call) {
  return b.gather(call.input(), call.operand("indices"),
                  Gather{.axis = static_cast<size_t>(call.axis()), .rule = kRule});
}

// The indices must have the shape of the input, but for the axis.
Value element_indices(const MethodCall& call) {
  const Value indices = call.operand("indices");
  Shape expected = call.input().shape();
  if (indices.rank() == expected.size()) expected[call.axis()] = indices.dim(call.axis());
  return call.optional("indices", expected);
}

Value pick_elements(Builder& b, const MethodCall& call) {
  return gather_elements(b, call.input(), element_indices(call), call.axis(), kRule);
}

Value pick_slices(Builder& b, const MethodCall& call) {
  return gather_nd(b, call.input(), call.operand("indices"), kRule);
}

Value put_elements(Builder& b, const MethodCall& call) {
  const Value indices = element_indices(call);
  call.optional("updates", indices.shape());
  return scatter_elements(b, call.input(), indices, call.operand("updates"), call.axis(), {}, kRule);
}

Value put_slices(Builder& b, const MethodCall& call) {
  const Value x = call.input();
  return scatter_nd(b, x, x.shape(), call.operand("indices"), call.operand("updates"), {}, kRule);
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
    {"gatherElements", pick_elements, kGatherElements, Halves::kKept},
    {"gatherND", pick_slices, kGatherSlices, Halves::kKept},
    {"scatterElements", put_elements, kScatterElements, Halves::kKept},
    {"scatterND", put_slices, kScatterSlices, Halves::kKept},
});

}  // namespace

Methods indexing_methods() { return kMethods; }

}  // namespace tensorlane::recipe
