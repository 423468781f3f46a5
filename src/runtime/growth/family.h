// A family is the graphs that one stage has for each length of a sequence. They differ only in their sizes, each of
// which changes by a fixed amount with each step of the length.
#pragma once

#include <array>
#include <optional>

#include "graph/graph.h"

namespace tensorlane {

// The graphs at the steps 0 and 1, and at the last step. A size that is clamped, divided or wrapped anywhere between
// the ends does not have the same slope from the first step to the second as from the first to the last.
template <class T>
using Probes = std::array<T, 3>;

// Gives the change of each number in one step, if all three lists lie on that line.
std::optional<Ints> slopes_of(const Probes<Ints>& numbers, int64_t last_step);

// These list a node's attributes that are sizes or positions. For a graph, the sizes of all its values come first.
Ints sizes_of(Op op);
Ints sizes_of(const Graph& graph);

// Whether the node has a kernel or a body of its own, whose sizes can be neither compared nor changed.
inline bool is_sealed(const Node& node) { return node.as<Opaque>() != nullptr || node.as<Scan>() != nullptr; }

// Whether two nodes or graphs differ only in their sizes and in the data of their constants. Opaque kernels and the
// bodies of loops are not compared.
bool have_same_form(Op a, Op b);
bool have_same_form(const Graph& a, const Graph& b);

// Whether two constants have the same data.
bool is_same_constant(Value a, Value b);

// Whether graphs differ only in their sizes.
bool are_alike(const Graph& a, const Graph& b);

// By a value's id, this gives the node that makes it, or null.
std::vector<const Node*> find_makers(const Graph& graph);

// Gives the graph of a later step. `slopes` follow `sizes_of`.
Graph resized(const Graph& graph, const Ints& slopes, int64_t steps);

}  // namespace tensorlane
