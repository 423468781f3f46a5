// A file taken apart, so that a mutation leaves it well-formed and gets past the verifier.
#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <string_view>
#include <vector>

namespace tensorlane::fuzz {

struct Tree {
  enum class Kind : uint8_t { kNull, kFlag, kInteger, kReal, kText, kList, kRecord };

  // The member with this key, or a null one.
  const Tree& operator[](std::string_view name) const;
  Tree* find(std::string_view name);

  Kind kind = Kind::kNull;
  // The items of a list have the list's.
  std::string key{};
  int64_t integer = 0;
  double real = 0;
  std::string text{};
  std::vector<Tree> items{};
};

using Random = std::mt19937_64;

// Changes a number, some bytes or a list, or puts a part in the place of another with the same key.
void mutate(Tree& tree, Random& random);
// Takes in a part of another file.
void graft(Tree& tree, Tree& donor, Random& random);

}  // namespace tensorlane::fuzz
