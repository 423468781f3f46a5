// The methods of MLGraphBuilder. Each family's file in methods/ has their lowerings and a table of them.
#pragma once

#include <array>
#include <span>
#include <string_view>

#include "base/json.h"
#include "base/limits.h"
#include "formats/recipe/method_call.h"

namespace tensorlane::recipe {

// A set of data types.
using Types = uint32_t;

template <class... DTypes>
constexpr Types types(DTypes... dtypes) {
  return ((Types{1} << static_cast<int>(dtypes)) | ...);
}

inline constexpr Types kFloats = types(DType::kFloat32, DType::kFloat16);
inline constexpr Types kTruths = types(DType::kUint8);
inline constexpr Types kNibbles = types(DType::kInt4, DType::kUint4);
inline constexpr Types kSigned = kFloats | types(DType::kInt8, DType::kInt32, DType::kInt64);
inline constexpr Types kNumbers = kSigned | types(DType::kUint8, DType::kUint32, DType::kUint64);
inline constexpr Types kAny = kNumbers | kNibbles;

// What an operand may be, as `opSupportLimits` reports it. The operands of a call that have equal `types` must be of
// one type. A name that starts with "output" is that of a result.
struct Rule {
  const char* name;
  Types types;
  uint8_t least_rank = 0;
  uint8_t most_rank = kMaxRank;
};

inline constexpr auto kOfFloats = std::to_array<Rule>({{"input", kFloats}, {"output", kFloats}});
inline constexpr auto kOfNumbers = std::to_array<Rule>({{"input", kNumbers}, {"output", kNumbers}});
inline constexpr auto kOfAny = std::to_array<Rule>({{"input", kAny}, {"output", kAny}});

// How a lowering gets float16 operands. If they are widened to float32, its results are narrowed again.
enum class Halves : uint8_t { kWidened, kKept };

class Method {
 public:
  template <class Lowering, class Variant = uint8_t>
  constexpr Method(const char* name, Lowering lowering, std::span<const Rule> rules, Variant variant = {},
                   Halves halves = Halves::kWidened)
      : name_(name), rules_(rules), variant_(static_cast<uint8_t>(variant)), halves_(halves) {
    if constexpr (std::is_invocable_r_v<Value, Lowering, Builder&, const MethodCall&>) {
      lower_one_ = lowering;
    } else {
      lower_many_ = lowering;
    }
  }
  template <class Lowering>
  constexpr Method(const char* name, Lowering lowering, std::span<const Rule> rules, Halves halves)
      : Method(name, lowering, rules, 0, halves) {}

  std::string_view name() const { return name_; }
  Json limits() const;
  // Checks the operands, lowers the call, and checks its results.
  Values apply(Builder& b, const fb::Arguments& arguments, std::vector<Operand> operands) const;

 private:
  const char* name_;
  Value (*lower_one_)(Builder&, const MethodCall&) = nullptr;
  Values (*lower_many_)(Builder&, const MethodCall&) = nullptr;
  std::span<const Rule> rules_;
  uint8_t variant_;
  Halves halves_;
};

using Methods = std::span<const Method>;

Methods elementwise_methods();
Methods image_methods();
Methods indexing_methods();
Methods matrix_methods();
Methods movement_methods();
Methods normalization_methods();
Methods quantization_methods();
Methods recurrent_methods();
Methods reduction_methods();

// Throws if there is no such method.
const Method& find_method(std::string_view name);

// Throws unless WebNN has tensors of this type.
TensorType checked_type(DType dtype, const Shape& shape);

// Whether only the types of a call's results are wanted, so that a large table need not be filled.
inline bool is_checking(const Builder& b) { return b.evaluator() == nullptr; }

// What `opSupportLimits` gives.
Json support_limits();

}  // namespace tensorlane::recipe
