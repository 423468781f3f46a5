// Pooling, resizing, depth-to-space and space-to-depth.
#include "formats/tflite/lowering.h"
#include "formats/tflite/operators/window.h"

namespace tensorlane::tflite {
namespace {

Window pool_window(const fb::Pool2DOptions& options, Value x) {
  const Window window{{options.filter_height(), options.stride_h()}, {options.filter_width(), options.stride_w()}};
  return padded(window, options.padding(), x.dim(1), x.dim(2));
}

Value l2_pool(Builder& b, const Operator& op) {
  const auto& options = op.options<fb::Pool2DOptions>();
  const Value x = b.dequantize(op.input(0));
  const Value energy = b.pool2d(b.unary(UnaryOp::kSquare, x), {PoolOp::kAverage, pool_window(options, x)});
  return b.unary(UnaryOp::kSqrt, energy, op.result(options.fused_activation_function()));
}

template <PoolOp kOp>
Value pool(Builder& b, const Operator& op) {
  const auto& options = op.options<fb::Pool2DOptions>();
  // LiteRT pools the stored integers, without rescaling them. They need not have a scale.
  ElementType element = op.declared_output().element;
  if (!element.is_real()) element = {element.dtype(), 1, 0};
  const Value x = op.input(0).dtype() == element.dtype() ? b.reinterpret(op.input(0), element) : op.input(0);
  return b.pool2d(x, {kOp, pool_window(options, x)}, {element, bounds_of(options.fused_activation_function())});
}

template <class Options, bool kLinear>
Value resize(Builder& b, const Operator& op) {
  const auto& options = op.options<Options>();
  const Ints size = op.ints(1, 2);
  return b.resize(op.input(0), {kLinear, options.align_corners(), options.half_pixel_centers()}, size[0], size[1]);
}

// Both operators order channels as [block row, block column, depth].
Value depth_to_space(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  const auto [n, h, w, c] = x.dims<4>();
  const int64_t block = op.options<fb::DepthToSpaceOptions>().block_size();
  if (block < 1 || c % (block * block) != 0) invalid("blocks of ", block, " cannot be made from ", x.shape());
  const int64_t depth = c / (block * block);
  const Value rows = b.transpose(b.reshape(x, {n * h, w, block, block * depth}), {0, 2, 1, 3});
  return b.reshape(rows, {n, h * block, w * block, depth});
}

Value space_to_depth(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  const auto [n, h, w, c] = x.dims<4>();
  const int64_t block = op.options<fb::SpaceToDepthOptions>().block_size();
  if (block < 1 || h % block != 0 || w % block != 0) invalid("blocks of ", block, " do not tile ", x.shape());
  const Value blocks = b.transpose(b.reshape(x, {n * h / block, block, w / block, block * c}), {0, 2, 1, 3});
  return b.reshape(blocks, {n, h / block, w / block, block * block * c});
}

constexpr auto kOperators = std::to_array<Lowering>({
    {Code::AVERAGE_POOL_2D, pool<PoolOp::kAverage>},
    {Code::DEPTH_TO_SPACE, depth_to_space},
    {Code::L2_POOL_2D, l2_pool},
    {Code::MAX_POOL_2D, pool<PoolOp::kMax>},
    {Code::RESIZE_BILINEAR, resize<fb::ResizeBilinearOptions, true>},
    {Code::RESIZE_NEAREST_NEIGHBOR, resize<fb::ResizeNearestNeighborOptions, false>},
    {Code::SPACE_TO_DEPTH, space_to_depth},
});

}  // namespace

Family image_operators() { return kOperators; }

}  // namespace tensorlane::tflite
