// The loads and stores of a kernel.
#include "backends/webgpu/planner/elements.h"

#include <algorithm>

#include "backends/webgpu/planner/scalars.h"

namespace tensorlane::webgpu {
namespace {

Term vector_of(std::span<const Term> words) {
  Term list;
  for (const Term& word : words) list += text(list.empty() ? "" : ", ", word);
  return words.size() == 1 ? list : text("vec", words.size(), "u(", list, ")");
}

}  // namespace

int64_t stored_bits(DType dtype, bool is_weight) {
  return is_weight && (dtype == DType::kInt4 || dtype == DType::kUint4) ? 4 : 8 * static_cast<int64_t>(size_of(dtype));
}

Term Elements::at(Value value, const Index& index) {
  if (const auto result = results_.find(value.id()); result != results_.end()) return result->second;
  if (value.is_constant() && value.count() == 1)
    return scalar_parameter(shader_, &value.type(), 0, value.operand().tensor());
  const std::string key = text(value.id(), "@", index);
  if (const Term* known = shader_.recall(key)) return *known;
  const int home = schedule_.homes[value.id()];
  const bool is_stored = home != Schedule::kInlined && home < kernel_;
  return shader_.remember(
      key, shader_.let(is_stored ? load(value, index) : compute(*schedule_.producers[value.id()], index)));
}

// Elements whose places in a vector are known are loaded with it, and so once for all the lanes.
Term Elements::load(Value value, const Index& index) {
  loads_.emplace_back(value, index);
  const bool is_weight = schedule_.homes[value.id()] == Schedule::kGiven && schedule_.is_fixed(value);
  const Term array = shader_.bind(value, "vec4u", is_weight);
  const auto word_at = [&](const Index& word) {
    const Index part = shader_.remainder(word, 4);
    const Term vector = text(array, "[", shader_.quotient(word, 4), "]");
    return shader_.let(part.terms.empty() ? shader_.let(vector) : vector, "[", part, "]");
  };
  const int64_t bits = stored_bits(value.dtype(), is_weight);
  if (bits == 64) {
    const Term low = word_at(index * 2);
    return text("vec2u(", low, ", ", word_at(index * 2 + 1), ")");
  }
  const Term word = word_at(shader_.quotient(index, 32 / bits));
  return decode(word, value.dtype(), bits, shader_.remainder(index, 32 / bits) * bits);
}

void Elements::use_lane(const Results& results, size_t lane) {
  for (const auto& [value, terms] : results) results_[value.id()] = terms[lane % terms.size()];
}

void Elements::store(int64_t count, const Index& first, int64_t lanes, const Results& results) {
  for (const Node* member : members()) {
    const Value value = member->output();
    if (value.count() != count || !is_needed_[value.id()]) continue;
    std::vector<Term> elements;
    for (int64_t lane = 0; lane < lanes; ++lane) {
      use_lane(results, lane);
      elements.push_back(encode(at(value, first + lane), value.dtype()));
    }
    write(value, first, elements);
  }
}

// Four lanes start at a multiple of 4.
void Elements::write(Value value, const Index& first, std::span<const Term> elements) {
  const int64_t bits = stored_bits(value.dtype(), false);
  const int64_t lanes = std::ssize(elements);
  if (bits == 64) {
    const Term array = shader_.bind(value, "vec2u");
    for (int64_t lane = 0; lane < lanes; ++lane) shader_.line(array, "[", first + lane, "] = ", elements[lane], ";");
    return;
  }
  const int64_t in_word = 32 / bits;
  if (lanes < in_word) {
    // Other threads write the rest of the word.
    const Term word = text("&", shader_.bind(value, "atomic<u32>"), "[", shader_.quotient(first, in_word), "]");
    const Index shift = shader_.remainder(first, in_word) * bits;
    shader_.line("atomicAnd(", word, ", ~(", (int64_t{1} << bits) - 1, "u << ", shift, "));");
    shader_.line("atomicOr(", word, ", ", elements[0], " << ", shift, ");");
    return;
  }
  std::vector<Term> words(lanes / in_word);
  for (int64_t lane = 0; lane < lanes; ++lane) {
    Term& word = words[lane / in_word];
    word += word.empty() ? elements[lane] : text(" | (", elements[lane], " << ", lane % in_word * bits, "u)");
  }
  const std::string_view element = words.size() == 1 ? "u32" : (words.size() == 2 ? "vec2u" : "vec4u");
  shader_.line(shader_.bind(value, element), "[", shader_.quotient(first, lanes), "] = ", vector_of(words), ";");
}

// Of the threads that fail a check, only the first writes its number.
void Elements::report(const Node& node, size_t part, const Term& condition, const Term& number, Check check) {
  const auto [entry, is_new] = slots_.try_emplace({&node, part}, checks_.size());
  check.before = text(node.label, ": ", check.before);
  if (is_new) checks_.push_back(std::move(check));
  const Term status = shader_.bind({}, "atomic<u32>");
  const auto word = [&](int64_t offset) {
    return text("&", status, "[", kWordsPerCheck * entry->second + offset, "]");
  };
  shader_.line("if (", condition, ") { if (atomicExchange(", word(0), ", 1u) == 0u) { atomicStore(", word(1), ", ",
               number, ".x); atomicStore(", word(2), ", ", number, ".y); } }");
}

}  // namespace tensorlane::webgpu
