// Einsum, as a matrix product for each further operand.
#include <algorithm>
#include <string>

#include "base/limits.h"
#include "formats/onnx/operators/matrix.h"

namespace tensorlane::onnx {
namespace {

// The axes of an ellipsis are labelled with digits, counted from its end, so that those of all operands line up.
constexpr std::string_view kEllipsisLabels = "76543210";
static_assert(kEllipsisLabels.size() == kMaxRank);

bool has(std::string_view labels, char label) { return labels.find(label) != std::string_view::npos; }

// An operand, with a label for each axis.
struct Term {
  Value value;
  std::string labels;

  int64_t size_of(char label) const { return value.shape()[labels.find(label)]; }
  Shape sizes_of(std::string_view some) const {
    Shape sizes;
    for (const char label : some) sizes.push_back(size_of(label));
    return sizes;
  }
  // Its labels that are among `others`, or that are not.
  std::string select(std::string_view others, bool are_among) const {
    std::string chosen = labels;
    std::erase_if(chosen, [&](char label) { return has(others, label) != are_among; });
    return chosen;
  }
  // `order` has each of the labels once.
  Value arranged(Builder& b, std::string_view order) const {
    Ints axes;
    for (const char label : order) axes.push_back(static_cast<int64_t>(labels.find(label)));
    return b.transpose(value, axes);
  }
};

// Replaces a term's ellipsis with `count` labels.
std::string spelled_out(std::string_view term, size_t count) {
  std::string labels(term);
  const size_t at = labels.find("...");
  if (at != std::string::npos) labels.erase(at, 3);
  for (const char label : labels) {
    if ((label | 0x20) < 'a' || (label | 0x20) > 'z') malformed("the term ", quote(term), " is not valid");
  }
  if (at != std::string::npos) labels.insert(at, kEllipsisLabels.substr(kMaxRank - count));
  return labels;
}

// A label that is repeated picks a diagonal.
Term without_repeats(Builder& b, Term term) {
  for (size_t second = term.labels.size(); second-- > 1;) {
    const size_t first = term.labels.find(term.labels[second]);
    if (first == second) continue;
    const int64_t size = term.value.shape()[first];
    if (term.value.shape()[second] != size) invalid("a diagonal of ", term.value.shape(), " is not square");
    Ints order = iota(term.labels.size());
    order.erase(order.begin() + static_cast<ptrdiff_t>(second));
    Shape shape = permuted(term.value.shape(), order);
    shape[first] = size * size;
    order.insert(order.begin() + static_cast<ptrdiff_t>(first), static_cast<int64_t>(second));
    const Value merged = b.reshape(b.transpose(term.value, order), shape);
    term = {b.slice_axis(merged, static_cast<int64_t>(first), 0, size, size + 1), term.labels.erase(second, 1)};
  }
  return term;
}

// Sums over the labels that are not `needed`.
Term summed(Builder& b, const Term& term, std::string_view needed) {
  Ints axes;
  for (const char label : term.select(needed, false)) axes.push_back(static_cast<int64_t>(term.labels.find(label)));
  return axes.empty() ? term : Term{b.reduce(ReduceOp::kSum, term.value, axes, false), term.select(needed, true)};
}

// A size of 1 broadcasts to the other term's.
Term matched(Builder& b, const Term& term, const Term& other) {
  Shape shape = term.value.shape();
  for (const char label : term.select(other.labels, true)) {
    int64_t& size = shape[term.labels.find(label)];
    if (size == 1) size = other.size_of(label);
  }
  return {b.broadcast(term.value, shape), term.labels};
}

Term contract(Builder& b, Term x, Term y, const std::string& needed) {
  x = matched(b, summed(b, x, needed + y.labels), y);
  y = matched(b, summed(b, y, needed + x.labels), x);
  const Term shared{{}, x.select(y.labels, true)};
  if (x.sizes_of(shared.labels) != y.sizes_of(shared.labels))
    invalid("the operands ", x.value.shape(), " and ", y.value.shape(), " do not suit the equation");
  const std::string batch = shared.select(needed, true);
  const std::string depth = shared.select(needed, false);
  const std::string rows = x.select(y.labels, false);
  const std::string columns = y.select(x.labels, false);
  const auto matrices = [&](const Term& term, const std::string& down, const std::string& across) {
    Shape shape{element_count(term.sizes_of(down)), element_count(term.sizes_of(across))};
    if (!batch.empty()) shape.insert(shape.begin(), element_count(term.sizes_of(batch)));
    return b.reshape(term.arranged(b, batch + down + across), shape);
  };
  const Value product = multiply(b, matrices(x, rows, depth), matrices(y, depth, columns));
  return {b.reshape(product, joined(x.sizes_of(batch + rows), y.sizes_of(columns))), batch + rows + columns};
}

// Without an arrow, the result has the ellipsis and then the labels that occur once, in the order of ASCII.
std::string implicit_result(const std::string& all) {
  std::string result = "...";
  for (char label = 'A'; label <= 'z'; ++label) {
    if (std::ranges::count(all, label) == 1) result += label;
  }
  return result;
}

}  // namespace

Value einsum(Builder& b, const Operator& op) {
  constexpr size_t kLongestEquation = 1024;
  if (op.get_string("equation").size() > kLongestEquation) unsupported("the equation is too long");
  std::string equation(op.get_string("equation"));
  std::erase(equation, ' ');
  const size_t arrow = equation.find("->");
  const std::string operands = equation.substr(0, arrow) + ",";
  if (std::cmp_not_equal(std::ranges::count(operands, ','), op.input_count()))
    malformed("the equation ", quote(equation), " is not for ", op.input_count(), " input(s)");
  std::vector<Term> terms;
  std::string all;
  size_t widest = 0;
  for (size_t start = 0; start < operands.size(); start = operands.find(',', start) + 1) {
    const std::string term = operands.substr(start, operands.find(',', start) - start);
    const Value x = op.input(terms.size()).require_dtype(op.input(0).dtype());
    const size_t unnamed = x.rank() - std::min(x.rank(), spelled_out(term, 0).size());
    const std::string labels = spelled_out(term, unnamed);
    x.require_rank(labels.size());
    widest = std::max(widest, unnamed);
    all += labels;
    terms.push_back(without_repeats(b, {x, labels}));
  }
  const std::string result =
      spelled_out(arrow == std::string::npos ? implicit_result(all) : equation.substr(arrow + 2), widest);
  Term total = terms[0];
  for (size_t i = 1; i < terms.size(); ++i) {
    std::string needed = result;
    for (size_t later = i + 1; later < terms.size(); ++later) needed += terms[later].labels;
    total = contract(b, total, terms[i], needed);
  }
  total = summed(b, total, result);
  if (total.labels.size() != result.size())
    malformed("the result of ", quote(equation), " has a new or a repeated label");
  return total.arranged(b, result);
}

}  // namespace tensorlane::onnx
