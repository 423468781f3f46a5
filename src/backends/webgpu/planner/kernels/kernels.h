// The kernels. Each writes the shader for its leader, and reads and stores through `Elements`, so it knows nothing of
// the views before it, of how weights are stored, or of the nodes that were fused after it.
#pragma once

#include <functional>
#include <string_view>

#include "backends/webgpu/planner/elements.h"

namespace tensorlane::webgpu {

// A thread takes fewer results until there are this many threads, so that a large GPU has work for its cores.
inline constexpr int64_t kEnoughThreads = 4096;

// Writes the shader of any kernel.
void write_kernel(Elements& elements);

void write_product(Elements& elements, const Node& leader);
void write_window(Elements& elements, const Node& leader);
void write_rows(Elements& elements, const Node& leader);
void write_attention(Elements& elements, const Node& leader);

// Computes the kernel's prologue. Every thread of the workgroup must come here.
void write_prologue(Elements& elements);

// Defines a function that takes four neighbouring results of the leader through the other members. It
// ignores those past the end of a row of `length`.
void define_finish(Elements& elements, const Node& leader, int64_t length);
// Calls it for the four results that start at column 4 * `quad` of a row.
void call_finish(Shader& shader, const Index& row, const Index& quad, const Term& results);

// Gives a vector of what `lane` gives for 0 to 3.
Term gather_lanes(std::string_view type, const std::function<Term(int64_t)>& lane);

// Gives the element of a quantized operand less its zero point, and a float as it is.
Term centered(Elements& elements, Value operand, const Index& index);

// The threads of a workgroup that share a reduction: `count` of them, `stride` apart. The count is a power of 2.
struct Team {
  Index member;
  int64_t count;
  int64_t stride;
};

// Combines each of `totals` over a team, through workgroup memory, and gives every member the results.
std::vector<Term> combine(Shader& shader, const Team& team, std::string_view type, const std::vector<Term>& totals,
                          const std::function<Term(const Term&, const Term&)>& step);

}  // namespace tensorlane::webgpu
