// Rewrites a graph in the few kinds of node that have shaders.
#pragma once

#include "backends/webgpu/planner/adapter.h"
#include "graph/builder.h"

namespace tensorlane::webgpu {

// Throws `unsupported`, with the node's label, for what has no shader. The result has these nodes:
//
// - Unary, Binary, Select and FlatIndex, which compute with float32 or with plain integers.
// - Convert, which alone meets 16-bit floats and quantization, and never has a scale for each channel.
// - Reshape, Transpose, Broadcast, Slice, Pad, Concat of few parts, and Gather at int32 indices that are in range.
// - Cumsum without an input, which stands for the position of each element.
// - Conv2d, ConvTranspose2d and MatMul, without a bias or bounds. They multiply float32, or else they multiply bytes
//   less their zero points and give int32.
// - Pool2d and Attention in float32, and Reduce over the middle one of three axes, which is never a mean.
Graph legalize(const Graph& graph, const Adapter& adapter);

// The steps of that, in their order. Each is a Rewriter.
Values lower_types(Builder& b, const Node& node, const Values& inputs, const Adapter& adapter);
Values expand_node(Builder& b, const Node& node, const Values& inputs);
Values shape_reduction(Builder& b, const Node& node, const Values& inputs);

// The value that a reduction starts from, which saturates when it is stored as an integer.
double neutral_of(ReduceOp op, DType dtype);

// A product with at most this many terms in each sum is not tiled through workgroup memory, and multiplies floats.
inline constexpr int64_t kShallowDepth = 64;

// Whether it is a pool whose one window is the whole image, and which therefore becomes a reduction.
bool is_global_pool(const Node& node);

// Whether each output channel of a convolution reads one input channel.
bool is_depthwise(const Node& node);

}  // namespace tensorlane::webgpu
