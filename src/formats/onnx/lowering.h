// The table of supported operators. Each file in operators/ holds a family's lowerings and its rows.
#pragma once

#include <array>
#include <span>
#include <string_view>

#include "base/error.h"
#include "formats/onnx/operator.h"

namespace tensorlane::onnx {

// The versions of the standard's domain that are supported. A lowering asks `Operator::opset` where they differ.
inline constexpr int64_t kOldestOpset = 7;
inline constexpr int64_t kNewestOpset = 29;

inline constexpr std::string_view kMicrosoft = "com.microsoft";

struct Lowering {
  using One = Value (*)(Builder&, const Operator&);
  using Many = Values (*)(Builder&, const Operator&);

  enum Flag : uint8_t {
    // It takes and gives 16-bit floats as they are: see Operator.
    kAsStored = 1,
    // Its first input, or its only output, is a sequence.
    kReadsSequence = 2,
    kGivesSequence = 4,
    // It belongs to com.microsoft.
    kContrib = 8,
    // It draws numbers, and with a seed each run goes on from the one before.
    kRandom = 16,
  };

  constexpr Lowering(const char* type, One lower, int marks = 0) : name(type), one(lower), flags(marks) {}
  constexpr Lowering(const char* type, Many lower, int marks = 0) : name(type), many(lower), flags(marks) {}

  // Moves the row to com.microsoft. That domain's operators gain attributes and inputs without a new version, so a node
  // is refused if it has more inputs than `inputs`, or an attribute that is not among the words of `attributes`.
  constexpr Lowering contrib(uint8_t inputs, const char* attributes = "") const {
    Lowering marked = *this;
    marked.flags |= kContrib;
    marked.most_inputs = inputs;
    marked.known_attributes = attributes;
    return marked;
  }

  bool has(Flag flag) const { return (flags & flag) != 0; }
  Values apply(Builder& b, const Operator& op) const { return one != nullptr ? Values{one(b, op)} : many(b, op); }

  const char* name;
  One one = nullptr;
  Many many = nullptr;
  const char* known_attributes = nullptr;
  uint8_t flags;
  uint8_t most_inputs = 0;
};

// For `Lowering::contrib`, where an operator takes any number of inputs.
inline constexpr uint8_t kVariadic = UINT8_MAX;

using Family = std::span<const Lowering>;

Family activation_operators();
Family arithmetic_operators();
Family attention_operators();
Family cast_operators();
Family contrib_attention_operators();
Family contrib_fused_operators();
Family contrib_quantized_operators();
Family control_flow_operators();
Family convolution_operators();
Family detection_operators();
Family filling_operators();
Family indexing_operators();
Family loss_operators();
Family matrix_operators();
Family normalization_operators();
Family pooling_operators();
Family quantization_operators();
Family random_operators();
Family ranking_operators();
Family recurrent_operators();
Family reduction_operators();
Family resize_operators();
Family sampling_operators();
Family sequence_operators();
Family shape_operators();
Family signal_operators();
Family slicing_operators();

// Gives null if the operator is not supported.
const Lowering* find_lowering(std::string_view domain, std::string_view type);

}  // namespace tensorlane::onnx
