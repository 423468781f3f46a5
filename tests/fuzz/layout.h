// What the tables of our flatbuffer schemas hold, read from flatc's binary form of them.
#pragma once

#include <flatbuffers/reflection_generated.h>

#include <map>
#include <string>
#include <string_view>

namespace tensorlane::fuzz {

struct Field;
// By slot.
using Layout = std::map<int, Field>;

struct Field {
  std::string name;
  reflection::BaseType type;
  reflection::BaseType element;
  int64_t fallback;
  // By a union's tag. A table, or a list of them, has one at 0.
  std::map<int64_t, const Layout*> tables{};
};

// Gives the layout of the root of files with this identifier, or null if no schema has it.
const Layout* root_layout(std::string_view identifier);

}  // namespace tensorlane::fuzz
