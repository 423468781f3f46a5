#include "layers/weights.h"

#include <algorithm>

#include "base/error.h"

namespace tensorlane::layers {

void Checkpoint::require_all_taken() const {
  for (const auto& [name, entry] : entries_) {
    if (!entry.is_taken) malformed("the weight ", quote(name), " is not one of this layer's. Check the prefix");
  }
}

std::vector<std::string_view> Weights::names() const {
  std::vector<std::string_view> found;
  const auto& entries = checkpoint_->entries_;
  for (auto at = entries.lower_bound(prefix_); at != entries.end() && at->first.starts_with(prefix_); ++at)
    found.push_back(std::string_view(at->first).substr(prefix_.size()));
  return found;
}

Weights Weights::either(std::initializer_list<std::string_view> children) const {
  const auto* found = std::ranges::find_if(children, [&](std::string_view name) { return !(*this)[name].is_empty(); });
  return (*this)[found == children.end() ? *children.begin() : *found];
}

std::vector<Weights> Weights::numbered(std::string_view stem) const {
  // Padded to one length, numbers sort as their digits do.
  constexpr size_t kDigits = 9;
  std::map<std::string, std::string_view> children;
  for (const std::string_view name : names()) {
    const size_t end = name.find_first_not_of("0123456789", stem.size());
    if (!name.starts_with(stem) || end == stem.size() || end > stem.size() + kDigits || name[end] != '.') continue;
    const std::string_view digits = name.substr(stem.size(), end - stem.size());
    children[text(std::string(kDigits - digits.size(), '0'), digits)] = name.substr(0, end);
  }
  std::vector<Weights> found;
  for (const auto& [order, name] : children) found.push_back((*this)[name]);
  return found;
}

Value Weights::take(std::string_view name) const {
  const auto found = checkpoint_->entries_.find(text(prefix_, name));
  if (found == checkpoint_->entries_.end()) return {};
  found->second.is_taken = true;
  return found->second.value;
}

void Weights::ignore(std::string_view name) const { take(name); }

Value Weights::stored(std::string_view name, const Shape& shape) const {
  const Value value = take(name);
  const auto fits = [](int64_t size, int64_t wanted) { return size > 0 && (wanted < 0 || size == wanted); };
  if (value && !std::ranges::equal(value.shape(), shape, fits)) {
    invalid(describe(name), " must have the shape ", shape, std::ranges::count(shape, -1) > 0 ? " (-1: any size)" : "",
            ", not ", value.shape());
  }
  return value;
}

Value Weights::optional(Builder& b, std::string_view name, const Shape& shape) const {
  const Value value = stored(name, shape);
  if (value && !is_float(value.dtype())) malformed(describe(name), " must hold floats, not ", value.dtype());
  return value ? b.convert(value, DType::kFloat32) : value;
}

Value Weights::required(Builder& b, std::string_view name, const Shape& shape) const {
  const Value value = optional(b, name, shape);
  if (!value) malformed(describe(name), " is missing");
  return value;
}

}  // namespace tensorlane::layers
