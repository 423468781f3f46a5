// What the kernels share, and the one for element-wise nodes.
#include "backends/webgpu/planner/kernels/kernels.h"

#include "backends/webgpu/planner/legalize.h"
#include "backends/webgpu/planner/scalars.h"

namespace tensorlane::webgpu {

void write_kernel(Elements& elements) {
  const Node& leader = *elements.members()[0];
  if (leader.as<Pool2d>() != nullptr || is_depthwise(leader)) return write_window(elements, leader);
  if (has_weights(leader.op)) return write_product(elements, leader);
  if (leader.as<Reduce>() != nullptr) return write_rows(elements, leader);
  if (leader.as<Attention>() != nullptr) return write_attention(elements, leader);
  const int64_t count = leader.output().count();
  const int64_t lanes = count % 4 == 0 ? 4 : 1;
  elements.store(count, elements.shader().begin_threads(count / lanes) * lanes, lanes);
  elements.shader().close();
}

void define_finish(Elements& elements, const Node& leader, int64_t length) {
  Shader& shader = elements.shader();
  const Value y = leader.output();
  const Index first = Index("row", y.count() / length) * length;
  shader.open("fn finish(row: u32, quad: u32, results: vec4<", type_name(scalar_of(y.dtype())), ">)");
  if (length % 4 == 0) {
    elements.store(y.count(), first + Index("quad", length / 4) * 4, 4,
                   {{y, {"results.x", "results.y", "results.z", "results.w"}}});
  } else {
    shader.open("for (var column = 4u * quad; column < min(4u * quad + 4u, ", length, "u); column++)");
    elements.store(y.count(), first + Index("column", length), 1, {{y, {shader.let("results[column % 4u]")}}});
    shader.close();
  }
  shader.close();
}

void call_finish(Shader& shader, const Index& row, const Index& quad, const Term& results) {
  shader.line("finish(", row, ", ", quad, ", ", results, ");");
}

Term gather_lanes(std::string_view type, const std::function<Term(int64_t)>& lane) {
  Term vector(type);
  for (int64_t i = 0; i < 4; ++i) vector += text(i == 0 ? "(" : ", ", lane(i));
  return vector + ")";
}

Term centered(Elements& elements, Value operand, const Index& index) {
  Term x = elements.at(operand, index);
  if (!operand.element().is_quantized()) return x;
  Shader& shader = elements.shader();
  return shader.let(x, " - ",
                    real_parameter(shader, &operand.type(), 1, operand.element().zero_point(), DType::kInt32));
}

std::vector<Term> combine(Shader& shader, const Team& team, std::string_view type, const std::vector<Term>& totals,
                          const std::function<Term(const Term&, const Term&)>& step) {
  std::vector<Term> results;
  std::vector<Term> arrays;
  const Index thread = shader.thread();
  for (size_t i = 0; i < totals.size() && team.count > 1; ++i) {
    arrays.push_back(shader.shared(type, thread.most() + 1));
    shader.line(arrays[i], "[thread] = ", totals[i], ";");
  }
  if (team.count > 1) {
    shader.line("workgroupBarrier();");
    shader.open("for (var half = ", team.count / 2, "u; half > 0u; half /= 2u)");
    shader.open("if (", team.member, " < half)");
    for (const Term& array : arrays)
      shader.line(array,
                  "[thread] = ", step(text(array, "[thread]"), text(array, "[thread + half * ", team.stride, "u]")),
                  ";");
    shader.close();
    shader.line("workgroupBarrier();");
    shader.close();
  }
  for (size_t i = 0; i < totals.size(); ++i)
    results.push_back(team.count == 1 ? totals[i]
                                      : shader.let(arrays[i], "[", thread - team.member * team.stride, "]"));
  return results;
}

}  // namespace tensorlane::webgpu
