// Between the bytes of each format and a tree. Reading throws an Error if the bytes are too broken to have one.
#pragma once

#include <string>
#include <string_view>

#include "tree.h"

namespace tensorlane::fuzz {

// A TFLite or a Circle file, with its metadata and its archive.
Tree read_flatbuffer(std::string_view file);
std::string write_flatbuffer(const Tree& tree);
// Gives each constant as many bytes as its shape and type need.
void refit_buffers(Tree& tree);

// A recipe, or else JSON.
Tree read_json(std::string_view file);
std::string write_json(const Tree& tree);

}  // namespace tensorlane::fuzz
