// Converts between a FlatBuffer of one of our schemas and a tree.
#pragma once

#include <string>
#include <string_view>

#include "tree.h"

namespace tensorlane::fuzz {

// The tree also has a model's metadata, and the data that follows a recipe. Throws an Error if the bytes are too broken
// to have one.
Tree read_flatbuffer(std::string_view file);
std::string write_flatbuffer(const Tree& tree);
// Gives each constant of a TFLite or a Circle file as many bytes as its shape and type need, and a recipe the size of
// its data.
void refit_buffers(Tree& tree);

}  // namespace tensorlane::fuzz
