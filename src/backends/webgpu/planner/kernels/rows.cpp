// Reductions of the same rows, with the arithmetic between and after them: a softmax, a norm, or a plain sum.
// A team of threads goes along each row once for each reduction, and once more for the results that are like the rows.
#include <algorithm>

#include "backends/webgpu/planner/arithmetic.h"
#include "backends/webgpu/planner/kernels/kernels.h"
#include "backends/webgpu/planner/legalize.h"
#include "backends/webgpu/planner/scalars.h"

namespace tensorlane::webgpu {
namespace {

// With this many rows, a thread for each fills a GPU.
constexpr int64_t kManyRows = 8192;

class RowsWriter {
 public:
  RowsWriter(Elements& elements, const Node& leader)
      : elements_(elements),
        shader_(elements.shader()),
        split_(leader.inputs[0].shape(), 1),
        across_(split_.inner % 4 == 0 ? 4 : 1),
        along_(split_.inner == 1 && split_.size % 4 == 0 ? 4 : 1),
        steps_(split_.size / along_) {}

  void write() {
    const Term is_own = begin();
    for (const Node* member : elements_.members()) {
      if (member->as<Reduce>() != nullptr) reduce(*member);
    }
    const int64_t rows = split_.outer * split_.inner;
    if (!is_own.empty()) shader_.line("if (!", is_own, ") { return; }");
    shader_.open("if (", team_.member, " == 0u)");
    elements_.store(rows, outer_ * split_.inner + inner_, across_, results_);
    shader_.close();
    elements_.store(rows * split_.size, loop_along_row(), across_ * along_, results_);
    shader_.close();
    shader_.close();
  }

 private:
  // Neighbouring threads read neighbouring elements: of one row if rows are contiguous, and otherwise of several.
  // Gives the condition that the thread has a row of its own, and does not repeat the last one.
  Term begin() {
    const bool is_contiguous = split_.inner == 1;
    const int64_t rows = split_.outer * split_.inner / across_;
    int64_t most = rows >= kManyRows && steps_ <= 256 ? 1 : 32;
    if (is_contiguous) most = steps_ >= 512 ? 128 : 64;
    const int64_t count = std::min(power_below(divide_up(steps_, 2)), most);
    const int64_t teams = std::max<int64_t>((is_contiguous ? 64 : 128) / count, 1);
    const Index group = shader_.begin(divide_up(rows, teams), teams * count);
    std::vector<Index> thread =
        shader_.coordinates(shader_.thread(), is_contiguous ? Shape{teams, count} : Shape{count, teams});
    if (!is_contiguous) std::swap(thread[0], thread[1]);
    team_ = {thread[1], count, is_contiguous ? 1 : teams};
    const auto [row, is_own] = shader_.within(group * teams + thread[0], rows);
    const std::vector<Index> place =
        shader_.coordinates(Index(shader_.let(row), rows), {split_.outer, split_.inner / across_});
    outer_ = place[0];
    inner_ = place[1] * across_;
    return is_own;
  }

  // Opens the loop, and gives the position of the thread's first lane.
  Index loop_along_row() {
    return (outer_ * split_.size + shader_.loop(steps_, team_.member, team_.count) * along_) * split_.inner + inner_;
  }

  void reduce(const Node& node) {
    const ReduceOp op = node.as<Reduce>()->op;
    const DType dtype = node.output().dtype();
    const auto step = [&](const Term& total, const Term& x) { return accumulate(op, dtype, total, x); };
    const Term neutral = real_parameter(shader_, &node, 0, neutral_of(op, dtype), dtype);
    std::vector<Term> totals;
    for (int64_t lane = 0; lane < across_; ++lane) totals.push_back(shader_.var(neutral));
    const Index first = loop_along_row();
    for (int64_t lane = 0; lane < across_ * along_; ++lane) {
      elements_.use_lane(results_, lane);
      const Term& total = totals[lane % across_];
      shader_.line(total, " = ", step(total, elements_.at(node.inputs[0], first + lane)), ";");
    }
    shader_.close();
    const bool is_whole_group = team_.count == shader_.thread().most() + 1;
    if (shader_.adapter().has_subgroups && is_whole_group && is_float(dtype) &&
        (op == ReduceOp::kSum || op == ReduceOp::kMax)) {
      totals[0] = combine_in_subgroups(op == ReduceOp::kSum, totals[0]);
    } else {
      totals = combine(shader_, team_, type_name(scalar_of(dtype)), totals, step);
    }
    for (Term& total : totals) total = is_float(dtype) ? total : shader_.let(Integers(dtype).wrap(total));
    results_.emplace_back(node.output(), totals);
  }

  // It takes one barrier, and assumes nothing of how threads are put into subgroups: the first thread of each leaves
  // the subgroup's result, and every subgroup then gathers them all. A maximum is taken of keys, since it may be
  // infinite.
  Term combine_in_subgroups(bool is_sum, const Term& total) {
    shader_.enable_subgroups();
    const std::string_view function = is_sum ? "subgroupAdd(" : "subgroupMax(";
    const Term nothing = is_sum ? "0.0" : "0u";
    const Term parts = shader_.shared(is_sum ? "f32" : "u32", team_.count);
    const Term rank = "subgroupExclusiveAdd(1u)";
    const Term own = text(function, is_sum ? total : text("to_key(", total, ")"), ")");
    shader_.line(parts, "[thread] = ", choose(text(rank, " == 0u"), own, nothing), ";");
    shader_.line("workgroupBarrier();");
    const Term gathered = shader_.var(nothing);
    const Term size = shader_.var("subgroupAdd(1u)");
    shader_.open("for (var part = ", rank, "; part < ", team_.count, "u; part += ", size, ")");
    shader_.line(gathered,
                 is_sum ? text(" += ", parts, "[part];") : text(" = max(", gathered, ", ", parts, "[part]);"));
    shader_.close();
    return shader_.let(is_sum ? "(" : "of_key(", function, gathered, "))");
  }

  Elements& elements_;
  Shader& shader_;
  AxisSplit split_;
  // A thread's lanes are in neighbouring rows, or along one row.
  int64_t across_;
  int64_t along_;
  int64_t steps_;
  Team team_{};
  Index outer_;
  Index inner_;
  Elements::Results results_;
};

}  // namespace

void write_prologue(Elements& elements) {
  Shader& shader = elements.shader();
  const int64_t threads = shader.thread().most() + 1;
  for (const Node* node : elements.prologue()) {
    const Value x = node->inputs[0];
    const ReduceOp op = node->as<Reduce>()->op;
    const Term neutral = real_parameter(shader, node, 0, neutral_of(op, x.dtype()), x.dtype());
    const Term parts = shader.shared(type_name(scalar_of(x.dtype())), threads);
    const Term total = shader.var(neutral);
    const auto add = [&](const Term& term) { shader.line(total, " = ", accumulate(op, x.dtype(), total, term), ";"); };
    add(elements.at(x, shader.loop(x.count(), shader.thread(), threads)));
    shader.close();
    shader.line(parts, "[thread] = ", total, ";");
    shader.line("workgroupBarrier();");
    shader.line(total, " = ", neutral, ";");
    add(shader.let(parts, "[", shader.loop(threads), "]"));
    shader.close();
    elements.use_lane({{node->output(), {is_float(x.dtype()) ? total : shader.let(Integers(x.dtype()).wrap(total))}}},
                      0);
  }
}

void write_rows(Elements& elements, const Node& leader) { RowsWriter(elements, leader).write(); }

}  // namespace tensorlane::webgpu
