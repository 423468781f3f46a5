#include <algorithm>

#include "backends/cpu/capacity.h"
#include "backends/cpu/xnnpack.h"

namespace tensorlane::cpu {
namespace {

// XNNPACK resizes with positions in float32. On a longer side, the last can round to one past the input.
constexpr int64_t kLongestResizedSide = 1 << 22;

struct Image {
  explicit Image(Value x) : batch(x.dim(0)), height(x.dim(1)), width(x.dim(2)), channels(x.dim(3)) {}

  // Calls a `reshape` function, all of which start with these arguments.
  template <class Function, class... Rest>
  xnn_status reshape(Function function, xnn_operator_t op, Rest... rest) const {
    return function(op, batch, height, width, channels, channels, channels, rest...);
  }

  size_t batch;
  size_t height;
  size_t width;
  size_t channels;
};

template <class Create, class... Rest>
xnn_status create_pool(Create create, const Window& window, Rest... rest) {
  const auto& [h, w, same] = window;
  return create(h.pad_before, w.pad_after, h.pad_after, w.pad_before, h.size, w.size, h.stride, w.stride, rest...);
}

// The pointers for one row of results. Neighbouring windows share those of the columns that they both cover.
double taps_in_row(const Window& window, Value y) {
  const auto& [h, w, same] = window;
  return static_cast<double>(h.size) * static_cast<double>(w.size + (y.dim(2) - 1) * std::min(w.stride, w.size));
}

MaybeKernel average_pool(const Window& window, const Node& node, Xnnpack& xnn) {
  const Value y = node.output();
  // Each thread has room for four sums of each channel.
  const double workspace = static_cast<double>(y.dim(3)) * 4 * sizeof(float) * static_cast<double>(xnn.threads());
  if (!is_all(node, DType::kFloat32) || !can_allocate(workspace)) return std::nullopt;
  // XNNPACK takes the rows that reach the padding above to be apart from those that reach the padding below.
  const auto rows_in = [&](int64_t padding) { return (padding + window.height.stride - 1) / window.height.stride; };
  const int64_t padded_rows = rows_in(window.height.pad_before) + rows_in(window.height.pad_after);
  // All the rows between them have the same pointers.
  if (padded_rows > y.dim(1) || !can_point_to(static_cast<double>(padded_rows + 1) * taps_in_row(window, y)))
    return std::nullopt;
  return xnn.kernel({
      [&](xnn_operator_t* op) {
        return create_pool(xnn_create_average_pooling2d_nhwc_f32, window, node.bounds.min, node.bounds.max, 0, op);
      },
      [image = Image(node.inputs[0]), pool = xnn.pool()](xnn_operator_t op, size_t* workspace) {
        return image.reshape(xnn_reshape_average_pooling2d_nhwc_f32, op, workspace, Xnnpack::ignored_alignment(),
                             nullptr, nullptr, pool);
      },
      [](xnn_operator_t op, const Buffers& b) {
        return xnn_setup_average_pooling2d_nhwc_f32(op, b.workspace, b.in<float>(), b.out<float>());
      },
  });
}

template <class T, class Create, class ReshapeFunction, class Setup>
MaybeKernel max_pool(const Window& window, const Node& node, Xnnpack& xnn, T min, T max, Create create,
                     ReshapeFunction reshape, Setup setup) {
  return xnn.kernel({
      [&](xnn_operator_t* op) { return create_pool(create, window, 1, 1, min, max, 0, op); },
      [=, image = Image(node.inputs[0]), pool = xnn.pool()](xnn_operator_t op, size_t* /*workspace*/) {
        return image.reshape(reshape, op, nullptr, nullptr, pool);
      },
      [=](xnn_operator_t op, const Buffers& b) { return setup(op, b.in<T>(), b.out<T>()); },
  });
}

template <class T, class Create, class ReshapeFunction, class Setup>
MaybeKernel bilinear(uint32_t flags, const Node& node, Xnnpack& xnn, Create create, ReshapeFunction reshape,
                     Setup setup) {
  return xnn.kernel({
      [&](xnn_operator_t* op) { return create(node.output().dim(1), node.output().dim(2), flags, op); },
      [=, image = Image(node.inputs[0]), pool = xnn.pool()](xnn_operator_t op, size_t* workspace) {
        return image.reshape(reshape, op, workspace, Xnnpack::ignored_alignment(), pool);
      },
      [=](xnn_operator_t op, const Buffers& b) { return setup(op, b.workspace, b.in<T>(), b.out<T>()); },
  });
}

}  // namespace

MaybeKernel make_kernel(const Pool2d& pool, const Node& node, Xnnpack& xnn) {
  const Window& window = pool.window;
  // XNNPACK keeps a pointer for each tap of each window, padding included.
  if (window.height.size > 2 * node.inputs[0].dim(1) + 8 || window.width.size > 2 * node.inputs[0].dim(2) + 8)
    return std::nullopt;
  // In place of a dilated window's padding, it reads a pixel that can lie outside the window, or the image.
  if (window.height.dilation * window.width.dilation > 1 || !can_address(window, node.inputs[0])) return std::nullopt;
  if (pool.op == PoolOp::kAverage) return average_pool(window, node, xnn);
  const ElementType& element = node.output().element();
  const double taps = static_cast<double>(node.output().dim(1)) * taps_in_row(window, node.output());
  if (element != node.inputs[0].element() || !can_point_to(taps)) return std::nullopt;
  const auto [min, max] = stored_range(element, node.bounds);
  switch (datatype_of(element)) {
    case xnn_datatype_fp32:
      return max_pool<float>(window, node, xnn, node.bounds.min, node.bounds.max, xnn_create_max_pooling2d_nhwc_f32,
                             xnn_reshape_max_pooling2d_nhwc_f32, xnn_setup_max_pooling2d_nhwc_f32);
    case xnn_datatype_qint8:
      return max_pool<int8_t>(window, node, xnn, static_cast<int8_t>(min), static_cast<int8_t>(max),
                              xnn_create_max_pooling2d_nhwc_s8, xnn_reshape_max_pooling2d_nhwc_s8,
                              xnn_setup_max_pooling2d_nhwc_s8);
    case xnn_datatype_quint8:
      return max_pool<uint8_t>(window, node, xnn, min, max, xnn_create_max_pooling2d_nhwc_u8,
                               xnn_reshape_max_pooling2d_nhwc_u8, xnn_setup_max_pooling2d_nhwc_u8);
    default: return std::nullopt;
  }
}

MaybeKernel make_kernel(const Resize& resize, const Node& node, Xnnpack& xnn) {
  if (!resize.linear || (resize.align_corners && resize.half_pixel)) return std::nullopt;
  const Value x = node.inputs[0];
  const Value y = node.output();
  if (std::max({x.dim(1), x.dim(2), y.dim(1), y.dim(2)}) > kLongestResizedSide ||
      !can_point_to(4 * static_cast<double>(y.dim(1) * y.dim(2))))
    return std::nullopt;
  uint32_t flags = resize.half_pixel ? 0 : XNN_FLAG_TENSORFLOW_LEGACY_MODE;
  if (resize.align_corners) flags = XNN_FLAG_ALIGN_CORNERS;
  switch (datatype_of(y.element())) {
    case xnn_datatype_fp32:
      return bilinear<float>(flags, node, xnn, xnn_create_resize_bilinear2d_nhwc_f32,
                             xnn_reshape_resize_bilinear2d_nhwc_f32, xnn_setup_resize_bilinear2d_nhwc_f32);
    case xnn_datatype_qint8:
      return bilinear<int8_t>(flags, node, xnn, xnn_create_resize_bilinear2d_nhwc_s8,
                              xnn_reshape_resize_bilinear2d_nhwc_s8, xnn_setup_resize_bilinear2d_nhwc_s8);
    case xnn_datatype_quint8:
      return bilinear<uint8_t>(flags, node, xnn, xnn_create_resize_bilinear2d_nhwc_u8,
                               xnn_reshape_resize_bilinear2d_nhwc_u8, xnn_setup_resize_bilinear2d_nhwc_u8);
    default: return std::nullopt;
  }
}

}  // namespace tensorlane::cpu
