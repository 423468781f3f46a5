#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace tensorlane {

// Interns strings as numbers, so that a string tensor has a fixed size and equal strings have equal elements. The
// number 0 is the empty string.
class StringTable {
 public:
  StringTable() { intern(""); }
  // Makes a table that extends `base`, which must outlive it and must not grow.
  explicit StringTable(const StringTable* base) : base_(base), first_(base->size()) {}
  StringTable(StringTable&&) = default;
  StringTable& operator=(StringTable&&) = default;

  uint32_t intern(std::string_view string);
  std::string_view at(uint32_t number) const;

  uint32_t size() const { return first_ + static_cast<uint32_t>(strings_.size()); }
  // Forgets the strings that came after the table had this size.
  void shrink_to(uint32_t size);

 private:
  using Numbers = std::map<std::string, uint32_t, std::less<>>;

  const StringTable* base_ = nullptr;
  uint32_t first_ = 0;
  size_t bytes_ = 0;
  Numbers numbers_;
  std::vector<Numbers::const_iterator> strings_;
};

}  // namespace tensorlane
