// What is done with each input. A refusal is no finding, but any other way to fail is.
#pragma once

#include <string_view>

namespace tensorlane::fuzz {

// Loads a TFLite file, a Circle file or a recipe. Then it runs each signature, and plans it for WebNN.
void try_model(std::string_view file);
// Does what `inspectModel` does, before that.
void try_metadata(std::string_view file);
// A recipe, or one call of the builder to check.
void try_builder(std::string_view file);
// A header, with as much data as its last number says.
void try_safetensors(std::string_view file);

}  // namespace tensorlane::fuzz
