#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>

#include "graph/graph.h"

namespace tensorlane::cpu {

class Xnnpack;

// Where a node's operands are in this run. Each can be read Bytes::kSlack past its end.
struct Buffers {
  std::span<std::byte* const> inputs;
  std::span<std::byte* const> outputs;
  std::byte* workspace;

  template <class T = void>
  const T* in(size_t i = 0) const {
    return reinterpret_cast<const T*>(inputs[i]);
  }
  template <class T = void>
  T* out() const {
    return reinterpret_cast<T*>(outputs[0]);
  }
};

struct Kernel {
  std::function<void(const Buffers&)> run;
  size_t workspace_size = 0;
  // Whether the kernel's output may overwrite an input of the same type.
  bool works_in_place = false;
  // What a profile calls it, and its multiply-adds if they are of float32.
  const char* kind = "other";
  double work = 0;
  // The constants that it reads beside its operands. It looks here on each run, so they can be replaced by copies.
  std::span<Bytes> held{};
};

using MaybeKernel = std::optional<Kernel>;

// Each of these gives a fast kernel for the node, or nothing if it has none. No operand is empty.
MaybeKernel make_kernel(const Unary& unary, const Node& node, Xnnpack& xnn);
MaybeKernel make_kernel(const Binary& binary, const Node& node, Xnnpack& xnn);
MaybeKernel make_kernel(const Convert& convert, const Node& node, Xnnpack& xnn);
MaybeKernel make_kernel(const Select& select, const Node& node, Xnnpack& xnn);
MaybeKernel make_kernel(const MatMul& matmul, const Node& node, Xnnpack& xnn);
MaybeKernel make_kernel(const Pool2d& pool, const Node& node, Xnnpack& xnn);
MaybeKernel make_kernel(const Resize& resize, const Node& node, Xnnpack& xnn);
MaybeKernel make_kernel(const Softmax& softmax, const Node& node, Xnnpack& xnn);
MaybeKernel make_kernel(const Reduce& reduce, const Node& node, Xnnpack& xnn);
MaybeKernel make_kernel(const ArgExtreme& extreme, const Node& node, Xnnpack& xnn);
MaybeKernel make_kernel(const TopK& top, const Node& node, Xnnpack& xnn);
MaybeKernel make_kernel(const Transpose& transpose, const Node& node, Xnnpack& xnn);
MaybeKernel make_kernel(const Broadcast& broadcast, const Node& node, Xnnpack& xnn);
MaybeKernel make_kernel(const Concat& concat, const Node& node, Xnnpack& xnn);
MaybeKernel make_kernel(const Slice& slice, const Node& node, Xnnpack& xnn);
MaybeKernel make_kernel(const Pad& pad, const Node& node, Xnnpack& xnn);
MaybeKernel make_kernel(const Normalization& norm, const Node& node, Xnnpack& xnn);
MaybeKernel make_kernel(const Scan& scan, const Node& node, Xnnpack& xnn);
template <class Kind>
MaybeKernel make_kernel(const Kind& /*kind*/, const Node& /*node*/, Xnnpack& /*xnn*/) {
  return std::nullopt;
}

// Makes a kernel that gets its operands as tensors.
Kernel tensor_kernel(const Node& node, decltype(Opaque::kernel) compute);

// Gives a fast kernel if there is one, and otherwise the reference kernel. The node must outlive the result.
Kernel choose_kernel(const Node& node, Xnnpack& xnn);

// Whether a composite has a kernel of its own. Any other must be replaced by its definition.
bool is_taken_whole(const Node& node);

// Whether the node has no fast kernel for its types, but has one in float32.
bool is_faster_in_float(const Node& node);

// Whether XNNPACK takes a quantized node.
bool has_8_bit_kernel(const Binary& binary, const Node& node);

// Follows `kernel` with a pass that applies the node's bounds, if it has any.
MaybeKernel with_bounds(MaybeKernel kernel, const Node& node, Xnnpack& xnn);

inline bool is_8_bit(const ElementType& element) {
  return element.is_quantized() && (element.dtype() == DType::kInt8 || element.dtype() == DType::kUint8);
}

// Whether the node's inputs and outputs all have the given type.
bool is_all(const Node& node, DType dtype);

}  // namespace tensorlane::cpu
