// The table of supported operators. Each file in operators/ holds a family's lowerings and its rows.
#pragma once

#include <span>
#include <string_view>

#include "formats/tflite/operator.h"

namespace tensorlane::tflite {

using Code = fb::BuiltinOperator;

struct Lowering {
  using One = Value (*)(Builder&, const Operator&);
  using Many = Values (*)(Builder&, const Operator&);

  constexpr Lowering(Code code, One lower) : builtin(code), one(lower) {}
  constexpr Lowering(Code code, Many lower) : builtin(code), many(lower) {}
  constexpr Lowering(cb::BuiltinOperator code, One lower) : builtin(static_cast<Code>(code)), one(lower) {}
  constexpr Lowering(std::string_view name, One lower) : custom(name), one(lower) {}
  constexpr Lowering(std::string_view name, Many lower) : custom(name), many(lower) {}

  // Marks an operator that keeps state from run to run, other than in a tensor which the file calls a variable.
  constexpr Lowering stateful() const {
    Lowering marked = *this;
    marked.has_state = true;
    return marked;
  }

  // Marks an operator that may take or give tensors of type VARIANT.
  constexpr Lowering with_lists() const {
    Lowering marked = *this;
    marked.has_lists = true;
    return marked;
  }

  Values apply(Builder& b, const Operator& op) const { return one != nullptr ? Values{one(b, op)} : many(b, op); }

  Code builtin = Code::CUSTOM;
  std::string_view custom;
  One one = nullptr;
  Many many = nullptr;
  bool has_state = false;
  bool has_lists = false;
};

using Family = std::span<const Lowering>;

Family cast_operators();
Family circle_operators();
Family control_flow_operators();
Family convolution_operators();
Family convolution_3d_operators();
Family detection_operators();
Family elementwise_operators();
Family filling_operators();
Family hashing_operators();
Family image_operators();
Family indexing_operators();
Family landmark_operators();
Family list_operators();
Family lookup_operators();
Family lstm_operators();
Family matrix_operators();
Family mediapipe_operators();
Family normalization_operators();
Family random_operators();
Family ranking_operators();
Family reduction_operators();
Family reordering_operators();
Family resource_operators();
Family rnn_operators();
Family scattering_operators();
Family shape_operators();
Family signal_operators();
Family signal_frames_operators();
Family slicing_operators();
Family spectral_operators();
Family speech_operators();
Family stablehlo_operators();
Family stablehlo_indexing_operators();

// Gives null if the operator is not supported.
const Lowering* find_lowering(const OperatorCode& code);

}  // namespace tensorlane::tflite
