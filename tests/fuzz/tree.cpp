#include "tree.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <map>

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);  // NOLINT(readability-identifier-naming)

namespace tensorlane::fuzz {
namespace {

using Kind = Tree::Kind;
using Parts = std::map<std::string_view, std::vector<Tree*>>;

template <class List>
auto& any_of(List& list, Random& random) {
  return *std::next(list.begin(), static_cast<ptrdiff_t>(random() % list.size()));
}

void collect(Tree& tree, Parts& parts) {
  for (Tree& item : tree.items) {
    parts[item.key].push_back(&item);
    collect(item, parts);
  }
}

// By key, so that a rare field is picked as often as a common one.
Parts parts_of(Tree& tree) {
  Parts parts;
  collect(tree, parts);
  return parts;
}

int64_t near(int64_t old, Random& random) {
  static constexpr auto kEdges = std::to_array<int64_t>({INT32_MAX, INT32_MIN, UINT32_MAX, INT64_MAX, INT64_MIN,
                                                         0x7f800000, 0x7fc00000, 0x7ff00000, 127, -128, 255, 32767});
  const auto bits = static_cast<uint64_t>(old);
  switch (random() % 8) {
    case 0: return static_cast<int64_t>(bits + 1);
    case 1: return static_cast<int64_t>(bits - 1);
    case 2: return static_cast<int64_t>(random() % 2 == 0 ? bits * 2 : -bits);
    case 3: return any_of(kEdges, random);
    case 4: return static_cast<int64_t>((uint64_t{1} << random() % 33) + random() % 3) - 1;
    case 5: return static_cast<int64_t>(random() % 210);
    default: return static_cast<int64_t>(random() % 7) - 1;
  }
}

double near(double old, Random& random) {
  static constexpr auto kEdges = std::to_array<double>({0, 1, -1, 1e-45, 1e-38, 3e38, HUGE_VAL, -HUGE_VAL, NAN});
  // A recipe holds its sizes and axes as doubles.
  if (std::abs(old) < 0x1p53 && old == std::trunc(old) && random() % 4 != 0)
    return static_cast<double>(near(static_cast<int64_t>(old), random));
  return random() % 2 == 0 ? any_of(kEdges, random)
                           : std::ldexp(old == 0 ? 1 : old, static_cast<int>(random() % 81) - 40);
}

// The bytes of a constant may be sizes, axes or indices.
void mutate_bytes(std::string& bytes, Random& random) {
  if (bytes.size() >= 4 && random() % 3 != 0) {
    const size_t at = random() % (bytes.size() - 3) / (random() % 4 == 0 ? 1 : 4);
    char* place = &bytes[at * 4 + 4 <= bytes.size() ? at * 4 : at];
    int32_t number = 0;
    std::memcpy(&number, place, sizeof number);
    number = static_cast<int32_t>(near(int64_t{number}, random));
    std::memcpy(place, &number, sizeof number);
    return;
  }
  const size_t size = bytes.size();
  bytes.resize(size + 16);
  bytes.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(bytes.data()), size, bytes.size()));
}

void mutate_list(Tree& list, Random& random) {
  std::vector<Tree>& items = list.items;
  if (items.empty()) return items.push_back({.kind = Kind::kInteger, .key = list.key, .integer = 1, .real = 1});
  const auto place = items.begin() + static_cast<ptrdiff_t>(random() % items.size());
  switch (random() % 6) {
    case 0: return items.clear();
    case 1: return std::swap(*place, any_of(items, random));
    case 2:
    case 3: items.erase(place); return;
    default: items.insert(place, Tree(any_of(items, random)));
  }
}

// Now and then its equals follow it, so that sizes or types which had to agree still do.
template <class T>
void mutate_number(T Tree::* number, Tree& part, const Parts& parts, Random& random) {
  const T old = part.*number;
  part.*number = near(old, random);
  if (random() % 2 != 0) return;
  for (const auto& [key, others] : parts) {
    if (!key.starts_with(part.key)) continue;
    for (Tree* other : others) {
      if (other->kind == part.kind && other->*number == old) other->*number = part.*number;
    }
  }
}

void replace(Tree& part, const Tree& other) {
  Tree copy = other;
  if (part.kind == Kind::kList && copy.kind != Kind::kList) return part.items.push_back(std::move(copy));
  part = std::move(copy);
}

}  // namespace

const Tree& Tree::operator[](std::string_view name) const {
  static const Tree missing;
  const auto found = std::ranges::find(items, name, &Tree::key);
  return found == items.end() ? missing : *found;
}

Tree* Tree::find(std::string_view name) {
  const auto found = std::ranges::find(items, name, &Tree::key);
  return found == items.end() ? nullptr : &*found;
}

void mutate(Tree& tree, Random& random) {
  const Parts parts = parts_of(tree);
  if (parts.empty()) return;
  // What decides shapes matters most.
  static constexpr auto kFavoured =
      std::to_array<std::string_view>({"shape", "data", "type", "inputs", "operands", "numbers"});
  const auto favoured = parts.find(any_of(kFavoured, random));
  const std::vector<Tree*>& kin =
      favoured != parts.end() && random() % 2 == 0 ? favoured->second : any_of(parts, random).second;
  Tree& part = *any_of(kin, random);
  if (random() % 8 == 0) return replace(part, *any_of(kin, random));
  switch (part.kind) {
    case Kind::kNull: part.kind = Kind::kRecord; return;
    case Kind::kFlag: part.integer ^= 1; return;
    case Kind::kInteger: return mutate_number(&Tree::integer, part, parts, random);
    case Kind::kReal: return mutate_number(&Tree::real, part, parts, random);
    case Kind::kText: return mutate_bytes(part.text, random);
    case Kind::kList: return mutate_list(part, random);
    case Kind::kRecord:
      if (!part.items.empty()) mutate_list(part, random);
  }
}

void graft(Tree& tree, Tree& donor, Random& random) {
  const Parts own = parts_of(tree);
  const Parts given = parts_of(donor);
  if (given.empty()) return;
  const auto& [key, candidates] = any_of(given, random);
  const Tree& part = *any_of(candidates, random);
  if (const auto found = own.find(key); found != own.end()) replace(*any_of(found->second, random), part);
}

}  // namespace tensorlane::fuzz
