// Kernels that only move elements.
#include "backends/reference/movement.h"

#include <utility>

#include "backends/cpu/xnnpack.h"

namespace tensorlane::cpu {
namespace {

template <class Create, class ReshapeFunction, class Setup>
MaybeKernel transpose_by(const Transpose& transpose, const Node& node, Xnnpack& xnn, Create create,
                         ReshapeFunction reshape, Setup setup) {
  return xnn.kernel({
      [&](xnn_operator_t* op) { return create(0, op); },
      [=, shape = sizes_of(node.inputs[0].shape()), order = sizes_of(transpose.permutation), pool = xnn.pool()](
          xnn_operator_t op, size_t* /*workspace*/) {
        return reshape(op, shape.size(), shape.data(), order.data(), pool);
      },
      [=](xnn_operator_t op, const Buffers& b) { return setup(op, b.in(), b.out()); },
  });
}

Kernel copies(const Node& node) {
  std::vector<Shape> shapes;
  for (const Value input : node.inputs) shapes.push_back(input.shape());
  return {[movement = reference::Movement(node.op, shapes, node.output().type())](const Buffers& b) {
    movement.run(b.inputs, b.outputs[0]);
  }};
}

}  // namespace

MaybeKernel make_kernel(const Transpose& transpose, const Node& node, Xnnpack& xnn) {
  // XNNPACK's tiled transpose gains only if the last axis moves.
  const size_t rank = node.output().rank();
  if (rank > XNN_MAX_TENSOR_DIMS || rank == 0 || std::cmp_equal(transpose.permutation.back(), rank - 1))
    return copies(node);
  switch (size_of(node.output().dtype())) {
    case 1:
      return transpose_by(transpose, node, xnn, xnn_create_transpose_nd_x8, xnn_reshape_transpose_nd_x8,
                          xnn_setup_transpose_nd_x8);
    case 2:
      return transpose_by(transpose, node, xnn, xnn_create_transpose_nd_x16, xnn_reshape_transpose_nd_x16,
                          xnn_setup_transpose_nd_x16);
    case 4:
      return transpose_by(transpose, node, xnn, xnn_create_transpose_nd_x32, xnn_reshape_transpose_nd_x32,
                          xnn_setup_transpose_nd_x32);
    default: return copies(node);
  }
}

MaybeKernel make_kernel(const Broadcast& /*broadcast*/, const Node& node, Xnnpack& /*xnn*/) { return copies(node); }
MaybeKernel make_kernel(const Concat& /*concat*/, const Node& node, Xnnpack& /*xnn*/) { return copies(node); }
MaybeKernel make_kernel(const Slice& /*slice*/, const Node& node, Xnnpack& /*xnn*/) { return copies(node); }
MaybeKernel make_kernel(const Pad& /*pad*/, const Node& node, Xnnpack& /*xnn*/) { return copies(node); }

}  // namespace tensorlane::cpu
