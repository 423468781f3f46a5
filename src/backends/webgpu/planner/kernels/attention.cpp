// Attention in one kernel. A workgroup takes some queries through the keys, 64 at a time, and rescales its sums
// whenever a query meets a higher score. So the scores never leave workgroup memory.
#include <algorithm>
#include <cmath>

#include "backends/webgpu/planner/kernels/kernels.h"
#include "backends/webgpu/planner/scalars.h"

namespace tensorlane::webgpu {
namespace {

// There is a thread for each key of a tile.
constexpr int64_t kKeys = 64;
// One more keeps the threads that each scan a query's scores in different banks.
constexpr int64_t kScoreStride = kKeys + 1;
constexpr int64_t kMostQueryVectors = 512;

enum AttentionPart : uint8_t { kScale, kMaskedScore, kUndefined };

class AttentionWriter {
 public:
  AttentionWriter(Elements& elements, const Node& node)
      : elements_(elements),
        shader_(elements.shader()),
        node_(node),
        options_(*node.as<Attention>()),
        batches_(axes_between(node.output().shape(), 0, node.output().rank() - 2)),
        queries_(node.output().dim(-2)),
        keys_(node.inputs[2].dim(-2)),
        depth_(node.inputs[0].dim(-1)),
        width_(node.output().dim(-1)),
        steps_(divide_up(depth_, 4)),
        quads_(divide_up(width_, 4)) {
    teams_ = power_below(kKeys / quads_);
    block_ = power_below(std::min({int64_t{16}, 2 * queries_ - 1, kMostQueryVectors / steps_, 8 * teams_}));
    teams_ = std::min(teams_, block_);
  }

  void write() {
    define_finish(elements_, node_, width_);
    query_tile_ = shader_.shared("vec4f", block_ * steps_);
    scores_ = shader_.shared("f32", block_ * kScoreStride);
    peaks_ = shader_.shared("f32", block_);
    factors_ = shader_.shared("f32", block_);
    const Shape groups{element_count(batches_), divide_up(queries_, block_)};
    const std::vector<Index> group = shader_.coordinates(shader_.begin(element_count(groups), kKeys), groups);
    batch_ = group[0];
    first_query_ = group[1] * block_;
    load_queries();
    // For the values, a thread takes a quad of columns for some of the queries.
    const Guarded worker = shader_.within(shader_.thread(), teams_ * quads_);
    const std::vector<Index> place = shader_.coordinates(worker.index, {teams_, quads_});
    for (int64_t query = 0; query < block_; query += teams_) {
      rows_.push_back({place[0] + query, shader_.var("vec4f()"), shader_.var("0.0")});
    }
    undefined_ = shader_.var("vec4f()");

    const Index first_key = shader_.loop(divide_up(keys_, kKeys)) * kKeys;
    const Term count = shader_.let("min(", Index(keys_) - first_key, ", ", kKeys, "u)");
    score(shader_.within(first_key + shader_.thread(), keys_).index);
    exponentiate(count);
    weigh_values(first_key, count, place[1]);
    shader_.close();

    for (const auto& [query, sums, total] : rows_) {
      const auto [row, is_query] = shader_.within(first_query_ + query, queries_);
      const Term condition = both(worker.condition, is_query);
      shader_.open_if(condition);
      call_finish(shader_, batch_ * queries_ + row, place[1],
                  choose(text("is_finite(", total, ") & (", total, " > 0.0)"), text(sums, " / ", total), undefined_));
      shader_.close();
    }
    shader_.close();
  }

 private:
  struct Row {
    Index query;
    Term sums;
    Term total;
  };

  // Gives an element of an operand's matrix for this batch. The operand may also repeat along the last two axes.
  Term element(size_t operand, const Index& row, int64_t rows, const Index& column, int64_t columns) {
    const Value x = node_.inputs[operand];
    const Ints strides = broadcast_strides(x.shape(), joined(batches_, {rows, columns}));
    const size_t rank = batches_.size();
    return elements_.at(x, shader_.restride(batch_, batches_, axes_between(strides, 0, rank)) + row * strides[rank] +
                               column * strides[rank + 1]);
  }

  // Gives four steps of the depth, with 0 past its end.
  Term along_depth(const Index& quad, const std::function<Term(const Index&)>& read) {
    return gather_lanes("vec4f", [&](int64_t lane) {
      const auto [step, is_inside] = shader_.within(quad * 4 + lane, depth_);
      return choose(is_inside, read(step), "0.0");
    });
  }

  Index query_at(const Index& query) { return shader_.within(first_query_ + query, queries_).index; }

  Term score_at(const Index& query, const Index& key) const {
    return text(scores_, "[", query * kScoreStride + key, "]");
  }

  void load_queries() {
    const Index entry = shader_.loop(block_ * steps_, shader_.thread(), kKeys);
    const std::vector<Index> place = shader_.coordinates(entry, {block_, steps_});
    const Term vector = along_depth(
        place[1], [&](const Index& step) { return element(0, query_at(place[0]), queries_, step, depth_); });
    shader_.line(query_tile_, "[", entry, "] = ", vector, ";");
    shader_.close();
    // Starting from the lowest finite peak, a score of minus infinity gets a share of 0 and not NaN.
    shader_.line("if (thread < ", block_, "u) { ", peaks_, "[thread] = -0x1.fffffep127f; }");
    shader_.line("workgroupBarrier();");
  }

  void score(const Index& key) {
    std::vector<Term> sums;
    for (int64_t query = 0; query < block_; ++query) sums.push_back(shader_.var("0.0"));
    const Index quad = shader_.loop(steps_);
    const Term vector = shader_.let(along_depth(quad, [&](const Index& step) {
      return options_.keys_are_columns ? element(1, step, depth_, key, keys_) : element(1, key, keys_, step, depth_);
    }));
    for (int64_t query = 0; query < block_; ++query)
      shader_.line(sums[query], " += dot(", query_tile_, "[", quad + query * steps_, "], ", vector, ");");
    shader_.close();
    const Term scale = real_parameter(shader_, &node_, kScale, options_.scale);
    for (int64_t query = 0; query < block_; ++query)
      shader_.line(score_at(query, shader_.thread()), " = ", sums[query], " * ", scale, ";");
    if (node_.inputs.size() > 3) {
      const Index query = shader_.loop(block_);
      const Term mask = element(3, query_at(query), queries_, key, keys_);
      const Term score = score_at(query, shader_.thread());
      if (node_.inputs[3].dtype() == DType::kBool) {
        shader_.line("if (", mask, " == 0) { ", score, " = ",
                     real_parameter(shader_, &node_, kMaskedScore, options_.masked_score), "; }");
      } else {
        shader_.line(score, " += ", mask, ";");
      }
      shader_.close();
    }
    shader_.line("workgroupBarrier();");
  }

  void exponentiate(const Term& count) {
    shader_.open("if (thread < ", block_, "u)");
    const Term peak = shader_.var(text(peaks_, "[thread]"));
    shader_.line("for (var key = 0u; key < ", count, "; key++) { ", peak, " = max(", peak, ", ",
                 score_at(shader_.thread(), {"key", kKeys}), "); }");
    shader_.line(factors_, "[thread] = exponential(", peaks_, "[thread] - ", peak, ");");
    shader_.line(peaks_, "[thread] = ", peak, ";");
    shader_.close();
    shader_.line("workgroupBarrier();");
    const Index query = shader_.loop(block_);
    const Term score = score_at(query, shader_.thread());
    shader_.line(score, " = exponential(", score, " - ", peaks_, "[", query, "]);");
    shader_.close();
    shader_.line("workgroupBarrier();");
  }

  void weigh_values(const Index& first_key, const Term& count, const Index& quad) {
    for (const auto& [query, sums, total] : rows_) {
      shader_.line(sums, " *= ", factors_, "[", query, "];");
      shader_.line(total, " *= ", factors_, "[", query, "];");
    }
    shader_.open("for (var key = 0u; key < ", count, "; key++)");
    const Index offset("key", kKeys);
    const Index key(shader_.let(first_key + offset), keys_);
    const Term values = shader_.let(gather_lanes("vec4f", [&](int64_t lane) {
      return element(2, key, keys_, shader_.within(quad * 4 + lane, width_).index, width_);
    }));
    shader_.line(undefined_, " += ", real_parameter(shader_, &node_, kUndefined, options_.zeroes_nans ? 0 : NAN), " * ",
                 values, ";");
    for (const auto& [query, sums, total] : rows_) {
      const Term share = shader_.let(score_at(query, offset));
      shader_.line(sums, " += ", share, " * ", values, ";");
      shader_.line(total, " += ", share, ";");
    }
    shader_.close();
    shader_.line("workgroupBarrier();");
  }

  Elements& elements_;
  Shader& shader_;
  const Node& node_;
  const Attention& options_;
  Shape batches_;
  int64_t queries_;
  int64_t keys_;
  int64_t depth_;
  int64_t width_;
  int64_t steps_;
  int64_t quads_;
  // The queries of a workgroup, and how many of them its threads weigh the values for at once.
  int64_t block_;
  int64_t teams_;
  Index batch_;
  Index first_query_;
  std::vector<Row> rows_;
  // The result of a query whose shares are NaN, or the zeros that replace those.
  Term undefined_;
  Term query_tile_;
  Term scores_;
  Term peaks_;
  Term factors_;
};

}  // namespace

void write_attention(Elements& elements, const Node& leader) { AttentionWriter(elements, leader).write(); }

}  // namespace tensorlane::webgpu
