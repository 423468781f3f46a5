#include "backends/webgpu/planner/index.h"

#include <algorithm>

#include "base/text.h"

namespace tensorlane::webgpu {

Index::Index(const std::string& name, int64_t count) {
  if (count > 1) terms.push_back({name, 0, count - 1});
}

int64_t Index::least() const {
  int64_t sum = constant;
  for (const Term& term : terms) sum += term.factor * (term.factor > 0 ? term.least : term.most);
  return sum;
}

int64_t Index::most() const { return -(*this * -1).least(); }

bool Index::moves_by(int64_t step) const {
  return std::ranges::all_of(terms, [&](const Term& term) { return term.factor % step == 0; });
}

Index operator+(Index a, const Index& b) {
  a.constant += b.constant;
  for (const Index::Term& term : b.terms) {
    const auto place = std::ranges::lower_bound(a.terms, term.name, {}, &Index::Term::name);
    if (place == a.terms.end() || place->name != term.name) {
      a.terms.insert(place, term);
      continue;
    }
    place->factor += term.factor;
    if (place->factor == 0) a.terms.erase(place);
  }
  return a;
}

Index operator*(Index a, int64_t factor) {
  if (factor == 0) return {};
  a.constant *= factor;
  for (Index::Term& term : a.terms) term.factor *= factor;
  return a;
}

IndexSplit::IndexSplit(const Index& index, int64_t step) : low((index.constant % step + step) % step) {
  high.constant = (index.constant - low.constant) / step;
  for (Index::Term term : index.terms) {
    const bool divides = term.factor % step == 0;
    if (divides) term.factor /= step;
    (divides ? high : low).terms.push_back(term);
  }
}

void append(std::string& out, const Index& index) {
  const auto literal = [](int64_t number) { return text(static_cast<uint32_t>(number), "u"); };
  std::string sum;
  for (const Index::Term& term : index.terms) {
    const int64_t factor = sum.empty() ? term.factor : std::abs(term.factor);
    if (!sum.empty()) sum += term.factor < 0 ? " - " : " + ";
    sum += factor == 1 ? term.name : text(term.name, " * ", literal(factor));
  }
  if (sum.empty()) {
    sum = literal(index.constant);
  } else if (index.constant != 0) {
    sum += text(index.constant < 0 ? " - " : " + ", literal(std::abs(index.constant)));
  }
  out += sum.find(' ') == std::string::npos ? sum : text("(", sum, ")");
}

}  // namespace tensorlane::webgpu
