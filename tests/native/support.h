// What the native tests share: short ways to make tensors, to run a graph and to expect an error.
#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "backends/reference/reference.h"
#include "base/error.h"
#include "graph/builder.h"

namespace tensorlane {

inline TensorType float32(const Shape& shape) { return {DType::kFloat32, shape}; }

inline Tensor floats(const Shape& shape, const Reals& values) { return Tensor::of_reals(float32(shape), values); }

// The values are the stored integers, also if the type is quantized.
inline Tensor integers(const ElementType& element, const Shape& shape, const Ints& values) {
  return Tensor::of_integers({element, shape}, values);
}

// Runs a graph on the reference backend.
inline std::vector<Tensor> run(const Graph& graph, const std::vector<Tensor>& inputs) {
  return reference::make_backend()->compile(graph)->run(inputs);
}

// What `action` throws, as "[code] message".
inline std::string failure_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return text("[", name_of(error.code()), "] ", error.what());
  }
  return "no error";
}

// Matches a result of `failure_of` that has the code and mentions each of the facts.
inline testing::Matcher<std::string> is_error(std::string_view code, const std::vector<std::string>& facts) {
  std::vector<testing::Matcher<std::string>> parts{testing::StartsWith(text("[", code, "] "))};
  for (const std::string& fact : facts) parts.emplace_back(testing::HasSubstr(fact));
  return testing::AllOfArray(parts);
}

inline std::ostream& operator<<(std::ostream& out, const TensorType& type) { return out << text(type); }

inline std::ostream& operator<<(std::ostream& out, const IntegerRange& range) {
  return out << range.min << ".." << range.max;
}

}  // namespace tensorlane
