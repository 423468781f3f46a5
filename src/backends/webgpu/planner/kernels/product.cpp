// Products and convolutions. Sizes here count quads, which are four steps of the depth or four columns.
#include <algorithm>

#include "backends/webgpu/planner/kernels/kernels.h"
#include "backends/webgpu/planner/kernels/matrices.h"
#include "backends/webgpu/planner/legalize.h"
#include "backends/webgpu/planner/scalars.h"

namespace tensorlane::webgpu {
namespace {

// With more rows than this, the right matrix is shared through workgroup memory.
constexpr int64_t kFewRows = 4;
// Tiles shrink until there are this many, so that a large GPU has work for its cores.
constexpr int64_t kEnoughGroups = 96;

int64_t power_above(int64_t count) { return power_below(2 * count - 1); }

// The zero point of an operand whose bytes are made signed.
int32_t signed_zero_point(Value operand) {
  return operand.element().zero_point() - (range_of(operand.dtype()).min == 0 ? 128 : 0);
}

// A workgroup has `across` by `down` threads. Each holds the sums of one quad of columns in `rows` rows.
struct Tiling {
  Tiling(const Matrices& matrices, int64_t most_depth) {
    const int64_t quads = divide_up(matrices.columns, 4);
    const int64_t steps = divide_up(matrices.depth, 4);
    depth = divide_up(steps, divide_up(steps, most_depth));
    for (const auto& [widest, most_rows] : {std::pair{16, 8}, {16, 4}, {8, 4}, {8, 2}}) {
      column_tiles = divide_up(quads, widest);
      across = divide_up(quads, column_tiles);
      down = std::max<int64_t>(64 / across, 8);
      rows = std::min({int64_t{most_rows}, 128 / down, divide_up(matrices.rows, down)});
      row_tiles = divide_up(matrices.rows, down * rows);
      if (matrices.batches * row_tiles * column_tiles >= kEnoughGroups) break;
    }
  }

  int64_t across = 0;
  int64_t down = 0;
  int64_t rows = 0;
  int64_t depth = 0;
  int64_t row_tiles = 0;
  int64_t column_tiles = 0;
};

class ProductWriter {
 public:
  ProductWriter(Elements& elements, const Node& node)
      : elements_(elements),
        shader_(elements.shader()),
        a_(node.inputs[0]),
        b_(node.inputs[1]),
        matrices_(matrices_of(shader_, node)),
        quads_(divide_up(matrices_.columns, 4)),
        steps_(divide_up(matrices_.depth, 4)),
        has_bytes_(!is_float(node.output().dtype())),
        vector_(has_bytes_ ? "vec4i" : "vec4f") {
    define_finish(elements, node, matrices_.columns);
  }

  void write() {
    if (matrices_.rows <= kFewRows) return write_few_rows();
    matrices_.depth <= kShallowDepth && !has_bytes_ && elements_.prologue().empty() ? write_shallow() : write_tiles();
  }

 private:
  // These two give an element less its zero point, and 0 past the depth.
  Term left(const Index& batch, const Index& row, const Index& step) {
    const Guarded inner = shader_.within(step, matrices_.depth);
    return element(a_, matrices_.left(batch, row, inner.index), inner.condition);
  }

  Term right(const Index& batch, const Index& step, const Index& column) {
    const Guarded inner = shader_.within(step, matrices_.depth);
    return element(b_, matrices_.right(batch, inner.index, shader_.within(column, matrices_.columns).index),
                   inner.condition);
  }

  Term element(Value operand, const Guarded& place, const Term& condition) {
    return shader_.let(choose(both(condition, place.condition), centered(elements_, operand, place.index), "0"));
  }

  void finish(const Index& batch, const Index& row, const Index& quad, const Term& sums) {
    const Guarded inner_row = shader_.within(row, matrices_.rows);
    const Guarded inner_quad = shader_.within(quad, quads_);
    const Guarded result = matrices_.result(batch, inner_row.index);
    const Term condition = both(both(inner_row.condition, inner_quad.condition), result.condition);
    shader_.open_if(condition);
    call_finish(shader_, result.index, inner_quad.index, sums);
    shader_.close();
  }

  // Each weight is read once, so nothing is shared. Several threads divide the depth of a quad of columns between
  // them, and neighbours read neighbouring weights whichever way those are stored.
  void write_few_rows() {
    const int64_t run = matrices_.depth % 16 == 0 && matrices_.depth >= 256 && matrices_.rows == 1 ? 16 : 4;
    const int64_t runs = divide_up(matrices_.depth, run);
    const int64_t across = std::min<int64_t>(power_above(quads_), 8);
    const int64_t partners = std::min(128 / across, power_above(divide_up(runs, 2)));
    const int64_t tiles = divide_up(quads_, across);
    const std::vector<Index> group =
        shader_.coordinates(shader_.begin(matrices_.batches * tiles, across * partners), {matrices_.batches, tiles});
    write_prologue(elements_);
    const std::vector<Index> thread = shader_.coordinates(shader_.thread(), {across, partners});
    const Index quad = group[1] * across + thread[0];
    const Index column = shader_.within(quad, quads_).index * 4;
    std::vector<Term> sums;
    for (int64_t row = 0; row < matrices_.rows; ++row) sums.push_back(shader_.var(text(vector_, "()")));
    const Index first = shader_.loop(runs, thread[1], partners) * run;
    for (int64_t step = 0; step < run; ++step) {
      const Term weights =
          shader_.let(gather_lanes(vector_, [&](int64_t i) { return right(group[0], first + step, column + i); }));
      for (int64_t row = 0; row < matrices_.rows; ++row)
        shader_.line(sums[row], " += ", weights, " * ", left(group[0], row, first + step), ";");
    }
    shader_.close();
    sums = combine(shader_, {thread[1], partners, 1}, vector_, sums,
                   [](const Term& a, const Term& b) { return text(a, " + ", b); });
    shader_.open("if (", thread[1], " == 0u)");
    for (int64_t row = 0; row < matrices_.rows; ++row) finish(group[0], row, quad, sums[row]);
    shader_.close();
    shader_.close();
  }

  // The weights of so short a product stay in the cache, and its time goes to its results. So it is tiled through
  // registers alone, and has no barrier to wait at.
  void write_shallow() {
    int64_t rows = 8;
    while (rows > 2 && matrices_.batches * matrices_.rows * quads_ / rows < kEnoughThreads) rows /= 2;
    const Shape threads{matrices_.batches, divide_up(matrices_.rows, rows), quads_};
    const std::vector<Index> place = shader_.coordinates(shader_.begin_threads(element_count(threads)), threads);
    std::vector<Term> sums;
    for (int64_t row = 0; row < rows; ++row) sums.push_back(shader_.var("vec4f()"));
    // A step is one element unless the operands' vectors are whole, since each element then has a load of its own.
    const int64_t run = a_.dim(-1) % 4 == 0 ? 4 : 1;
    const Index first = shader_.loop(divide_up(matrices_.depth, run)) * run;
    for (int64_t step = 0; step < run; ++step) {
      const Term weights = shader_.let(
          gather_lanes(vector_, [&](int64_t i) { return right(place[0], first + step, place[2] * 4 + i); }));
      for (int64_t row = 0; row < rows; ++row) {
        const Index source = shader_.within(place[1] * rows + row, matrices_.rows).index;
        shader_.line(sums[row], " += ", weights, " * ", left(place[0], source, first + step), ";");
      }
    }
    shader_.close();
    const auto [row, results] = loop_over(sums);
    finish(place[0], place[1] * rows + row, place[2], results);
    shader_.close();
    shader_.close();
  }

  // Opens a loop, so that what follows a product is compiled once. Gives its variable, and that one of the sums.
  std::pair<Index, Term> loop_over(const std::vector<Term>& sums) {
    Term list;
    for (const Term& sum : sums) list += text(sum, ",");
    const Term all = shader_.var(text("array(", list, ")"));
    const Index row = shader_.loop(std::ssize(sums));
    return {row, text(all, "[", row, "]")};
  }

  Term zero_point(Value operand) {
    return real_parameter(shader_, &operand.type(), 2, signed_zero_point(operand), DType::kInt32);
  }

  // Four steps of an operand are a vec4f, or four signed bytes in a u32.
  Term unit(Value operand, const std::function<Term(int64_t)>& step) {
    Term vector = gather_lanes(vector_, step);
    return has_bytes_ ? text("pack_bytes(", vector, " + ", zero_point(operand), ")") : vector;
  }

  Term dot(const Term& a, const Term& b) const {
    return text(shader_.adapter().has_packed_dot ? "dot4I8Packed(" : "dot_bytes(", a, ", ", b, ")");
  }

  Term dot_columns(const Term& a, const Term& columns) const {
    return gather_lanes(vector_, [&](int64_t i) { return dot(a, text(columns, "[", i, "]")); });
  }

  // The right tile has a vector of columns for each step, or for each four steps of bytes.
  void load_tiles(const Tiling& tiling, const std::vector<Index>& group, const Index& tile) {
    const int64_t threads = tiling.across * tiling.down;
    const int64_t height = tiling.down * tiling.rows;
    const auto first_step = [&](const Index& offset) {
      return Index(shader_.let(tile * tiling.depth + offset), padded_steps_) * 4;
    };

    const Index entry = shader_.loop(height * tiling.depth, shader_.thread(), threads);
    std::vector<Index> place = shader_.coordinates(entry, {height, tiling.depth});
    const Index row = shader_.within(group[1] * height + place[0], matrices_.rows).index;
    Index step = first_step(place[1]);
    shader_.line(left_tile_, "[", entry, "] = ", unit(a_, [&](int64_t i) { return left(group[0], row, step + i); }),
                 ";");
    shader_.close();

    place = shader_.coordinates(shader_.loop(tiling.across * tiling.depth, shader_.thread(), threads),
                                {tiling.across, tiling.depth});
    const Index column = shader_.within(group[2] * tiling.across + place[0], quads_).index * 4;
    step = first_step(place[1]);
    if (has_bytes_) {
      const Term columns = gather_lanes("vec4u", [&](int64_t j) {
        return unit(b_, [&](int64_t i) { return right(group[0], step + i, column + j); });
      });
      shader_.line(right_tile_, "[", place[1] * tiling.across + place[0], "] = ", columns, ";");
    }
    for (int64_t i = 0; i < 4 && !has_bytes_; ++i) {
      const Term columns = gather_lanes(vector_, [&](int64_t j) { return right(group[0], step + i, column + j); });
      shader_.line(right_tile_, "[", (place[1] * 4 + i) * tiling.across + place[0], "] = ", columns, ";");
    }
    shader_.close();
  }

  // Bytes are multiplied with their zero points in them. The sums of each column and of each row take those out again.
  void write_tiles() {
    const Tiling tiling(matrices_, has_bytes_ ? 16 : 4);
    const int64_t tiles = divide_up(steps_, tiling.depth);
    const int64_t height = tiling.down * tiling.rows;
    const bool sums_rows = has_bytes_ && signed_zero_point(b_) != 0;
    const Term ones = "0x01010101u";
    padded_steps_ = tiles * tiling.depth;
    left_tile_ = shader_.shared(has_bytes_ ? "u32" : "vec4f", height * tiling.depth);
    right_tile_ = shader_.shared(has_bytes_ ? "vec4u" : "vec4f", tiling.across * tiling.depth * (has_bytes_ ? 1 : 4));
    const Shape groups{matrices_.batches, tiling.row_tiles, tiling.column_tiles};
    const std::vector<Index> group =
        shader_.coordinates(shader_.begin(element_count(groups), tiling.across * tiling.down), groups);
    write_prologue(elements_);
    const std::vector<Index> thread = shader_.coordinates(shader_.thread(), {tiling.down, tiling.across});
    const Term column_sums = has_bytes_ ? shader_.var("vec4i()") : "";
    std::vector<Term> sums;
    for (int64_t row = 0; row < tiling.rows; ++row) sums.push_back(shader_.var(text(vector_, "()")));

    load_tiles(tiling, group, shader_.loop(tiles));
    shader_.line("workgroupBarrier();");
    const Index step = shader_.loop(tiling.depth);
    const auto columns_at = [&](const Index& line) {
      return text(right_tile_, "[", line * tiling.across + thread[1], "]");
    };
    const Term columns = shader_.let(
        has_bytes_ ? columns_at(step) : gather_lanes("mat4x4f", [&](int64_t i) { return columns_at(step * 4 + i); }));
    if (has_bytes_) shader_.line(column_sums, " += ", dot_columns(ones, columns), ";");
    for (int64_t row = 0; row < tiling.rows; ++row) {
      const Term a = shader_.let(left_tile_, "[", (thread[0] + row * tiling.down) * tiling.depth + step, "]");
      Term products = has_bytes_ ? dot_columns(a, columns) : text(columns, " * ", a);
      if (sums_rows) products += text(" - ", zero_point(b_), " * ", dot(a, ones));
      shader_.line(sums[row], " += ", products, ";");
    }
    shader_.close();
    shader_.line("workgroupBarrier();");
    shader_.close();

    auto [row, results] = loop_over(sums);
    if (has_bytes_)
      results += text(" - ", zero_point(a_), " * (", column_sums, " - ", 4 * padded_steps_, " * ", zero_point(b_), ")");
    finish(group[0], group[1] * height + row * tiling.down + thread[0], group[2] * tiling.across + thread[1], results);
    shader_.close();
    shader_.close();
  }

  Elements& elements_;
  Shader& shader_;
  Value a_;
  Value b_;
  Matrices matrices_;
  int64_t quads_;
  int64_t steps_;
  bool has_bytes_;
  std::string_view vector_;
  int64_t padded_steps_ = 0;
  Term left_tile_;
  Term right_tile_;
};

}  // namespace

void write_product(Elements& elements, const Node& leader) { ProductWriter(elements, leader).write(); }

}  // namespace tensorlane::webgpu
