// Converts between a tree and a file: a FlatBuffer of one of our schemas, or an ONNX model.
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

bool is_onnx(std::string_view file);
Tree read_onnx(std::string_view file);
// With `refits`, each tensor's raw data gets as many bytes as its shape and type need.
std::string write_onnx(const Tree& tree, bool refits);

}  // namespace tensorlane::fuzz
