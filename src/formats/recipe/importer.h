// A recipe is a graph that was built in JavaScript: the calls that were made, and the data of their constants.
// js/recipe/recipe.ts writes it and describes it. It never leaves the program, so its form is free to change.
#pragma once

#include <memory>

#include "formats/importer.h"

namespace tensorlane::recipe {

bool is_recipe(const Bytes& file);
std::unique_ptr<Importer> make_importer(const Bytes& file);

// The types of a call's results. Its operands are given as `[name, dataType, shape]`. Throws if it is invalid.
Json check_call(std::string_view call);

}  // namespace tensorlane::recipe
