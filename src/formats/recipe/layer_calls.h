// The calls of `layers` and `masks`, as js/entries/graph/layers.ts records them.
#pragma once

#include "formats/recipe/method_call.h"

namespace tensorlane::recipe {

// The name of a layer's call has a dot, and that of a builder's method has none.
inline bool is_layer_call(std::string_view name) { return name.find('.') != std::string_view::npos; }

// An operand whose name starts with a colon is a weight.
Value apply_layer_call(Builder& b, std::string_view name, const fb::Arguments& arguments,
                       const std::vector<Operand>& operands);

}  // namespace tensorlane::recipe
