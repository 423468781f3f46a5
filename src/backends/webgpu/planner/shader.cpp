#include "backends/webgpu/planner/shader.h"

#include <algorithm>
#include <numeric>

#include "backends/webgpu/planner/library.h"

namespace tensorlane::webgpu {
namespace {

// The default of `maxComputeWorkgroupsPerDimension`.
constexpr int64_t kMostGroupsInRow = 65535;
constexpr int64_t kLooseThreads = 64;

bool is_below(const Index& index, int64_t limit) { return index.least() >= 0 && index.most() < limit; }

// Finds the largest factor of `divisor` such that what is finer in the index cannot carry into it.
int64_t coarsest_step(const Index& index, int64_t divisor) {
  int64_t best = is_below(IndexSplit(index, divisor).low, divisor) ? divisor : 1;
  for (const Index::Term& term : index.terms) {
    const int64_t step = std::gcd(term.factor, divisor);
    if (step > best && is_below(IndexSplit(index, step).low, step)) best = step;
  }
  return best;
}

// Takes the multiples of `divisor` out of a division, unless the rest might be negative.
IndexSplit split_off_multiples(const Index& index, int64_t divisor) {
  IndexSplit split(index, divisor);
  if (split.low.least() >= 0) return split;
  split.high = 0;
  split.low = index;
  return split;
}

}  // namespace

Term both(const Term& a, const Term& b) {
  if (a.empty() || b == "false") return b;
  return b.empty() || a == "false" ? a : text("(", a, " & ", b, ")");
}

Term choose(const Term& condition, const Term& inside, const Term& outside) {
  return condition.empty() ? inside : text("select(", outside, ", ", inside, ", ", condition, ")");
}

void Shader::close() {
  line("}");
  scopes_.pop_back();
}

Index Shader::loop(int64_t count, const Index& first, int64_t step) {
  const Term i = fresh();
  open("for (var ", i, " = ", first, "; ", i, " < ", count, "u; ", i, " += ", step, "u)");
  return {i, count};
}

Index Shader::begin(int64_t groups, int64_t threads) {
  groups_ = groups;
  threads_ = threads;
  const Ints sizes = grid();
  line("@compute @workgroup_size(", threads, ")");
  open("fn main(@builtin(workgroup_id) place: vec3u, @builtin(local_invocation_index) thread: u32)");
  line("let group = place.y * ", sizes[0], "u + place.x;");
  if (sizes[0] * sizes[1] > groups) line("if (group >= ", groups, "u) { return; }");
  return {"group", groups};
}

Index Shader::begin_threads(int64_t count) {
  const Index group = begin(divide_up(count, kLooseThreads), kLooseThreads);
  const Term number = let(group * kLooseThreads + thread());
  if (count % kLooseThreads != 0) line("if (", number, " >= ", count, "u) { return; }");
  return {number, count};
}

Ints Shader::grid() const {
  const int64_t rows = divide_up(groups_, kMostGroupsInRow);
  return {divide_up(groups_, rows), rows};
}

Term Shader::name(const std::string& expression) {
  if (expression.find_first_of(" ([") == std::string::npos) return expression;
  if (const Term* known = recall(expression)) return *known;
  const Term term = fresh();
  line("let ", term, " = ", expression, ";");
  return remember(expression, term);
}

Term Shader::var(const Term& initial) {
  Term term = fresh();
  line("var ", term, " = ", initial, ";");
  return term;
}

Term Shader::shared(std::string_view type, int64_t count) {
  Term term = fresh();
  declarations_ += text("var<workgroup> ", term, ": array<", type, ", ", count, ">;\n");
  return term;
}

const Term* Shader::recall(const std::string& key) const {
  for (const auto& scope : scopes_) {
    if (const auto found = scope.find(key); found != scope.end()) return &found->second;
  }
  return nullptr;
}

Index Shader::quotient(const Index& index, int64_t divisor) {
  if (divisor == 1) return index;
  if (const int64_t step = coarsest_step(index, divisor); step > 1)
    return quotient(IndexSplit(index, step).high, divisor / step);
  const auto [high, low] = split_off_multiples(index, divisor);
  return high + Index(let(low, " / ", divisor, "u"), low.most() / divisor + 1);
}

Index Shader::remainder(const Index& index, int64_t divisor) {
  if (divisor == 1) return 0;
  if (const int64_t step = coarsest_step(index, divisor); step > 1) {
    const auto [high, low] = IndexSplit(index, step);
    return remainder(high, divisor / step) * step + low;
  }
  return {let(split_off_multiples(index, divisor).low, " % ", divisor, "u"), divisor};
}

std::vector<Index> Shader::coordinates(const Index& index, const Shape& shape) {
  std::vector<Index> list(shape.size());
  Index rest = index;
  for (size_t axis = shape.size(); axis-- > 1;) {
    list[axis] = remainder(rest, shape[axis]);
    rest = quotient(rest, shape[axis]);
  }
  if (!list.empty() && shape[0] > 1) list[0] = rest;
  return list;
}

Index Shader::restride(const Index& index, const Shape& shape, const Ints& strides) {
  Shape sizes;
  Ints steps;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    if (sizes.empty() || steps.back() != strides[axis] * shape[axis]) {
      sizes.push_back(1);
      steps.push_back(0);
    }
    sizes.back() *= shape[axis];
    steps.back() = strides[axis];
  }
  Index offset;
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    if (steps[axis] == 0) continue;
    const Index outer = quotient(index, count_between(sizes, axis + 1, sizes.size()));
    offset = offset + (axis == 0 ? outer : remainder(outer, sizes[axis])) * steps[axis];
  }
  return offset;
}

Guarded Shader::within(const Index& index, int64_t size) {
  if (is_below(index, size)) return {index, ""};
  if (index.most() < 0 || index.least() >= size) return {0, "false"};
  const int64_t step = size % 4 == 0 && index.moves_by(4) ? 4 : 1;
  const auto [high, low] = IndexSplit(index, step);
  // A negative number has wrapped around, and so is too large.
  const Term position = let(high);
  const int64_t count = size / step;
  return {Index(let("min(", position, ", ", count - 1, "u)"), count) * step + low, let(position, " < ", count, "u")};
}

Term Shader::parameter(const void* owner, int part, uint32_t bits) {
  const std::pair key{owner, part};
  const size_t place = std::ranges::find(parameter_keys_, key) - parameter_keys_.begin();
  if (place == parameters_.size()) {
    parameter_keys_.push_back(key);
    parameters_.push_back(bits);
  }
  return let("parameters[", place / 4, "][", place % 4, "]");
}

Term Shader::bind(Value value, std::string_view element, bool is_weight) {
  const size_t place = std::ranges::find(bindings_, value, &Binding::value) - bindings_.begin();
  if (place == bindings_.size()) bindings_.push_back({value, element, is_weight});
  return text("b", place);
}

// One dispatch cannot have a buffer both as writable and as read-only, so every part of the arena is bound as writable.
std::string Shader::source() const {
  std::string code = has_subgroups_ ? "enable subgroups;\n" : "";
  if (code_.find("dot4I8Packed") != std::string::npos) code += "requires packed_4x8_integer_dot_product;\n";
  for (size_t place = 0; place < bindings_.size(); ++place) {
    const auto& [value, element, is_weight] = bindings_[place];
    code += text("@group(0) @binding(", place, ") var<storage, ", is_weight ? "read" : "read_write", "> b", place,
                 ": array<", element, ">;\n");
  }
  if (!parameters_.empty()) {
    code += text("@group(0) @binding(", bindings_.size(), ") var<uniform> parameters: array<vec4u, ",
                 divide_up(std::ssize(parameters_), 4), ">;\n");
  }
  return text(code, declarations_, code_, functions_called_by(code_));
}

}  // namespace tensorlane::webgpu
