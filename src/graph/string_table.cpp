#include "graph/string_table.h"

#include "base/error.h"
#include "base/limits.h"

namespace tensorlane {

uint32_t StringTable::intern(std::string_view string) {
  for (const StringTable* table = this; table != nullptr; table = table->base_) {
    if (const auto found = table->numbers_.find(string); found != table->numbers_.end()) return found->second;
  }
  if (string.size() > kMaxTextBytes - bytes_)
    fail(ErrorCode::kLimitExceeded, "the strings are over the limit of ", kMaxTextBytes >> 20, " MiB");
  strings_.emplace_back(numbers_.emplace(string, size()).first);
  bytes_ += string.size();
  return size() - 1;
}

std::string_view StringTable::at(uint32_t number) const {
  if (number >= size()) malformed("a string tensor holds something that is not a string");
  return number < first_ ? base_->at(number) : strings_[number - first_]->first;
}

void StringTable::shrink_to(uint32_t size) {
  while (this->size() > size) {
    bytes_ -= strings_.back()->first.size();
    numbers_.erase(strings_.back());
    strings_.pop_back();
  }
}

}  // namespace tensorlane
