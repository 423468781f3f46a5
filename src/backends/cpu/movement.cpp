// The reference kernels that move data copy whole runs, so only these two gain from XNNPACK.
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

template <class Create, class ReshapeFunction, class Setup>
MaybeKernel pad_by(const Pad& pad, const Node& node, Xnnpack& xnn, Create create, ReshapeFunction reshape,
                   Setup setup) {
  const Tensor value = Tensor::filled(node.output().element(), pad.value);
  return xnn.kernel({
      [&](xnn_operator_t* op) { return create(value.bytes.data(), 0, op); },
      [=, shape = sizes_of(node.inputs[0].shape()), before = sizes_of(pad.before), after = sizes_of(pad.after),
       pool = xnn.pool()](xnn_operator_t op, size_t* /*workspace*/) {
        return reshape(op, shape.size(), shape.data(), before.data(), after.data(), pool);
      },
      [=](xnn_operator_t op, const Buffers& b) { return setup(op, b.in(), b.out()); },
  });
}

}  // namespace

MaybeKernel make_kernel(const Transpose& transpose, const Node& node, Xnnpack& xnn) {
  if (node.output().rank() > XNN_MAX_TENSOR_DIMS) return std::nullopt;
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
    default: return std::nullopt;
  }
}

MaybeKernel make_kernel(const Pad& pad, const Node& node, Xnnpack& xnn) {
  if (node.output().rank() > XNN_MAX_TENSOR_DIMS) return std::nullopt;
  switch (size_of(node.output().dtype())) {
    case 1:
      return pad_by(pad, node, xnn, xnn_create_constant_pad_nd_x8, xnn_reshape_constant_pad_nd_x8,
                    xnn_setup_constant_pad_nd_x8);
    case 2:
      return pad_by(pad, node, xnn, xnn_create_constant_pad_nd_x16, xnn_reshape_constant_pad_nd_x16,
                    xnn_setup_constant_pad_nd_x16);
    case 4:
      return pad_by(pad, node, xnn, xnn_create_constant_pad_nd_x32, xnn_reshape_constant_pad_nd_x32,
                    xnn_setup_constant_pad_nd_x32);
    default: return std::nullopt;
  }
}

}  // namespace tensorlane::cpu
