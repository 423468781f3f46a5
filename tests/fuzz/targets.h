// What is done with each input. A refusal is no finding, but any other way to fail is.
#pragma once

#include <string_view>

namespace tensorlane::fuzz {

// Loads a TFLite file, a Circle file or a recipe. Then it runs each signature, and plans it for WebNN.
void try_model(std::string_view file);
// Does what `inspectModel` does, before that.
void try_metadata(std::string_view file);
// Checks the first call of a recipe, before that.
void try_builder(std::string_view file);

}  // namespace tensorlane::fuzz
