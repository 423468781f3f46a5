// A layer's weights, found by the names of PyTorch's `state_dict`.
#pragma once

#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "graph/builder.h"

namespace tensorlane::layers {

class Checkpoint {
 public:
  void add(std::string_view name, Value value) { entries_[std::string(name)] = {value}; }
  // Throws for a weight that no layer took. It is either misspelt, or part of a variant that we would compute wrongly.
  void require_all_taken() const;

 private:
  friend class Weights;

  struct Entry {
    Value value;
    bool is_taken = false;
  };

  std::map<std::string, Entry> entries_;
};

// The weights of one module: those whose names start with a prefix.
class Weights {
 public:
  Weights(Checkpoint& checkpoint, std::string prefix) : checkpoint_(&checkpoint), prefix_(std::move(prefix)) {}

  Weights operator[](std::string_view child) const { return {*checkpoint_, text(prefix_, child, ".")}; }
  // Gives the first of these children that has weights, or else the first one.
  Weights either(std::initializer_list<std::string_view> children) const;
  // Gives the children whose names are `stem` and then a number, in the order of those numbers.
  std::vector<Weights> numbered(std::string_view stem) const;
  // Lists what follows the prefix in each name.
  std::vector<std::string_view> names() const;
  bool is_empty() const { return names().empty(); }

  // Gives a weight as it is stored, or an omitted value if there is none. It must have the shape, in which -1 is any
  // size.
  Value stored(std::string_view name, const Shape& shape) const;
  // These two give float32.
  Value optional(Builder& b, std::string_view name, const Shape& shape) const;
  Value required(Builder& b, std::string_view name, const Shape& shape) const;
  void ignore(std::string_view name) const;

  // Names a weight for a message.
  std::string describe(std::string_view name) const { return text("the weight ", quote(text(prefix_, name))); }

 private:
  Value take(std::string_view name) const;

  Checkpoint* checkpoint_;
  std::string prefix_;
};

}  // namespace tensorlane::layers
