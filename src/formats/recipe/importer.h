// A recipe is a graph that was built in JavaScript: the calls that were made, and the data of their constants.
// schema/recipe.fbs describes it.
#pragma once

#include <memory>

#include "formats/importer.h"

namespace tensorlane::recipe {

bool is_recipe(const Bytes& file);
std::unique_ptr<Importer> make_importer(Bytes file);

// Gives the types of a call's results, or throws if it is invalid. The recipe has that one call, whose operands carry
// their types.
Json check_call(const Bytes& recipe);

}  // namespace tensorlane::recipe
