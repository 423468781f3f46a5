#include "runtime/input_shapes.h"

#include <algorithm>

#include "base/error.h"

namespace tensorlane {
namespace {

void replace_shape(Port& input, const Shape& pattern, std::vector<Port>& outputs) {
  const Shape declared = input.pattern.value_or(Shape(pattern.size(), -1));
  const bool keeps_rank = declared.size() == pattern.size();
  bool is_narrower = keeps_rank;
  Shape stored = pattern;
  for (size_t axis = 0; axis < pattern.size(); ++axis) {
    is_narrower = is_narrower && (declared[axis] < 0 || declared[axis] == pattern[axis]);
    // The dry run of a load takes the file's size for a free one, since the model is known to work at that.
    if (pattern[axis] < 0) stored[axis] = input.type.shape.size() == pattern.size() ? input.type.shape[axis] : 1;
  }
  input.pattern = pattern;
  input.type.shape = stored;
  blamed(true, [&] { return input.type.byte_size(); });
  if (is_narrower) return;
  for (Port& output : outputs) {
    if (!keeps_rank) output.pattern.reset();
    if (output.pattern) std::ranges::fill(*output.pattern, -1);
  }
}

}  // namespace

void replace_shape(std::vector<Signature>& signatures, const InputShape& shape) {
  std::string others;
  bool is_found = false;
  for (Signature& signature : signatures) {
    for (Port& input : signature.inputs) {
      if (input.name == shape.name) {
        located(text("the input ", quote(input.name)), [&] { replace_shape(input, shape.pattern, signature.outputs); });
        is_found = true;
      } else if (constexpr size_t kLongestList = 1000; others.size() < kLongestList) {
        const std::string name = quote(input.name);
        if (others.find(name) == std::string::npos) others += text(others.empty() ? "" : ", ", name);
      }
    }
  }
  if (!is_found)
    bad_input("there is no input ", quote(shape.name), ". The model has ", others.empty() ? "none" : others);
}

}  // namespace tensorlane
