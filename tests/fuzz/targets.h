// What is done with each input. A refusal is no finding, but any other way to fail is.
#pragma once

#include <string_view>

namespace tensorlane::fuzz {

// Takes a file of any format, or a recipe, through what `inspectModel`, the builder's check of a call, and a load do.
// Then it runs each signature, and plans it for WebNN.
void try_file(std::string_view file);

}  // namespace tensorlane::fuzz
