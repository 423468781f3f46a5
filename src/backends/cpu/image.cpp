#include <algorithm>

#include "backends/cpu/capacity.h"
#include "backends/cpu/elementwise.h"
#include "backends/cpu/simd/pooling.h"
#include "backends/cpu/simd/tiles.h"
#include "backends/cpu/xnnpack.h"
#include "graph/resize.h"

namespace tensorlane::cpu {
namespace {

// XNNPACK resizes with positions in float32. On a longer side than this, the last position can round to one past the
// input.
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

// Counts the pointers for one row of results. Neighbouring windows share those of the columns that they both cover.
double taps_in_row(const Window& window, Value y) {
  const auto& [h, w, same] = window;
  return static_cast<double>(h.size) * static_cast<double>(w.size + (y.dim(2) - 1) * std::min(w.stride, w.size));
}

// This is our own kernel, because XNNPACK's pools would turn a NaN into -infinity, or lose the numbers next to it.
Kernel float_pool(const Pool2d& pool, const Node& node, size_t threads) {
  const Image image(node.inputs[0]);
  const Image result(node.output());
  const WindowAxis& across = pool.window.width;
  const simd::PoolRow common{.width = static_cast<int32_t>(image.width),
                             .channels = image.channels,
                             .size = static_cast<int32_t>(across.size),
                             .stride = static_cast<size_t>(across.stride),
                             .padding = static_cast<int32_t>(across.pad_before),
                             .results = result.width,
                             .bounds = node.bounds};
  const auto compute = [=, down = pool.window.height,
                        pool_row = pool.op == PoolOp::kAverage ? simd::average_pool : simd::max_pool](
                           const Buffers& b, size_t first, size_t count) {
    simd::PoolRow row = common;
    const auto height = static_cast<int64_t>(image.height);
    for (size_t index = first; index < first + count; ++index) {
      const int64_t start = down.source(static_cast<int64_t>(index % result.height), 0);
      const int64_t top = std::clamp<int64_t>(start, 0, height);
      row.rows = std::clamp<int64_t>(start + down.size, 0, height) - top;
      row.from = b.in<float>() + (index / result.height * image.height + top) * image.width * image.channels;
      row.to = b.out<float>() + index * result.width * result.channels;
      pool_row(row);
    }
  };
  Kernel kernel = row_kernel(compute, result.batch * result.height, image.width * image.channels, threads);
  kernel.works_in_place = false;
  return kernel;
}

template <class T, class Create, class ReshapeFunction, class Setup>
MaybeKernel max_pool(const Window& window, const Node& node, Xnnpack& xnn, T min, T max, Create create,
                     ReshapeFunction reshape, Setup setup) {
  return xnn.kernel({
      [=](xnn_operator_t* op) {
        const auto& [h, w, same] = window;
        return create(h.pad_before, w.pad_after, h.pad_after, w.pad_before, h.size, w.size, h.stride, w.stride, 1, 1,
                      min, max, 0, op);
      },
      [=, image = Image(node.inputs[0]), pool = xnn.pool()](xnn_operator_t op, size_t* /*workspace*/) {
        return image.reshape(reshape, op, nullptr, nullptr, pool);
      },
      [=](xnn_operator_t op, const Buffers& b) { return setup(op, b.in<T>(), b.out<T>()); },
      /*can_recreate=*/true,
  });
}

template <class T, class Create, class ReshapeFunction, class Setup>
MaybeKernel bilinear(uint32_t flags, const Node& node, Xnnpack& xnn, Create create, ReshapeFunction reshape,
                     Setup setup) {
  return xnn.kernel({
      [=, result = Image(node.output())](xnn_operator_t* op) { return create(result.height, result.width, flags, op); },
      [=, image = Image(node.inputs[0]), pool = xnn.pool()](xnn_operator_t op, size_t* workspace) {
        return image.reshape(reshape, op, workspace, Xnnpack::ignored_alignment(), pool);
      },
      [=](xnn_operator_t op, const Buffers& b) { return setup(op, b.workspace, b.in<T>(), b.out<T>()); },
      /*can_recreate=*/true,
  });
}

// Copies each result from the pixel that is nearest to it.
Kernel nearest(const Resize& resize, const Node& node, size_t threads) {
  const Image image(node.inputs[0]);
  const Image result(node.output());
  const size_t size = image.channels * size_of(node.output().dtype());
  const auto sources = [&](size_t from, size_t to) {
    std::vector<uint32_t> pixels;
    for (const ResizeTap& tap : resize_taps(resize, from, to)) pixels.push_back(tap.low);
    return pixels;
  };
  const auto compute = [=, rows = sources(image.height, result.height), columns = sources(image.width, result.width)](
                           const Buffers& b, size_t first, size_t count) {
    for (size_t y = first; y < first + count; ++y) {
      const size_t row = y / result.height * image.height + rows[y % result.height];
      simd::pick_pixels(b.inputs[0] + row * image.width * size, columns, size, b.outputs[0] + y * result.width * size);
    }
  };
  Kernel kernel = row_kernel(compute, result.batch * result.height, result.width * result.channels, threads);
  kernel.works_in_place = false;
  return kernel;
}

}  // namespace

MaybeKernel make_kernel(const Pool2d& pool, const Node& node, Xnnpack& xnn) {
  const Window& window = pool.window;
  // XNNPACK keeps a pointer for each tap of each window, padding included.
  if (window.height.size > 2 * node.inputs[0].dim(1) + 8 || window.width.size > 2 * node.inputs[0].dim(2) + 8)
    return std::nullopt;
  // In place of a dilated window's padding, XNNPACK reads a pixel that can lie outside the window, or outside the
  // image.
  if (window.height.dilation * window.width.dilation > 1 || !can_address(window, node.inputs[0])) return std::nullopt;
  if (is_all(node, DType::kFloat32)) return float_pool(pool, node, xnn.threads());
  const ElementType& element = node.output().element();
  const double taps = static_cast<double>(node.output().dim(1)) * taps_in_row(window, node.output());
  if (pool.op != PoolOp::kMax || element != node.inputs[0].element() || !can_point_to(taps)) return std::nullopt;
  const auto [min, max] = stored_range(element, node.bounds);
  switch (datatype_of(element)) {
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
  if (resize.linear && resize.align_corners && resize.half_pixel) return std::nullopt;
  const Value x = node.inputs[0];
  const Value y = node.output();
  if (std::max({x.dim(1), x.dim(2), y.dim(1), y.dim(2)}) > kLongestResizedSide ||
      !can_point_to(4 * static_cast<double>(y.dim(1) * y.dim(2))))
    return std::nullopt;
  if (!resize.linear) return nearest(resize, node, xnn.threads());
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
