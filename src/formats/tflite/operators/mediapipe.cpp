// MediaPipe's custom convolution and pooling.
#include <cmath>
#include <cstring>

#include "base/budget.h"
#include "formats/tflite/lowering.h"
#include "formats/tflite/operators/window.h"

namespace tensorlane::tflite {
namespace {

// These operators' options are the first fields of one of LiteRT's C structs, as they lay in memory.
template <class Fields>
Fields struct_options(const Operator& op) {
  Fields fields{};
  if (op.custom_options().size() < sizeof fields) malformed("its options have ", op.custom_options().size(), " bytes");
  std::memcpy(&fields, op.custom_options().data(), sizeof fields);
  return fields;
}

// The C enumeration starts with "unknown", so its numbers are one higher than the schema's.
fb::Padding c_padding(int32_t padding) {
  if (padding != 1 && padding != 2) malformed("there is no padding mode ", padding);
  return padding == 1 ? fb::Padding::SAME : fb::Padding::VALID;
}

Value convolution_2d_transpose_bias(Builder& b, const Operator& op) {
  struct Fields {
    int32_t padding, stride_width, stride_height;
  };
  const auto options = struct_options<Fields>(op);
  const fb::Padding padding = c_padding(options.padding);
  const Value x = op.input(0);
  const Value filter = op.input(1);
  const Window window{{filter.dim(1), options.stride_height}, {filter.dim(2), options.stride_width}};
  // Several output sizes can match an input's. The declared one decides, unless the input has been resized.
  const auto output_size = [&](int axis, const WindowAxis& along) {
    const int64_t least = (x.dim(axis) - 1) * along.stride + (padding == fb::Padding::SAME ? 1 : along.size);
    const Shape& declared = op.declared_output().shape;
    if (declared.size() == 4 && declared[axis] >= least && declared[axis] < least + along.stride) return declared[axis];
    return padding == fb::Padding::SAME ? x.dim(axis) * along.stride : least;
  };
  const int64_t height = output_size(1, window.height);
  const int64_t width = output_size(2, window.width);
  return b.conv_transpose2d(x, filter, op.input(2), {padded(window, padding, height, width)}, height, width,
                            op.result());
}

struct PoolFields {
  int32_t padding, stride_width, stride_height, width, height, activation;
};

// Each argmax is a row-major position within its window. It is a float, with a tenth added so that it truncates safely.
Values max_pool_with_argmax(Builder& b, const Operator& op) {
  const auto options = struct_options<PoolFields>(op);
  const Value x = op.input(0).require_dtype(DType::kFloat32);
  const Window window = padded({{options.height, options.stride_height}, {options.width, options.stride_width}},
                               c_padding(options.padding), x.dim(1), x.dim(2));
  const Value largest = b.pool2d(x, {PoolOp::kMax, window}, op.result(static_cast<Activation>(options.activation)));
  const Value positions = b.opaque_one({x}, largest.type(), [window](Tensors in, Tensors out) {
    const Shape& image = in[0].shape();
    const Shape& grid = out[0].shape();
    const auto& [rows, columns, same] = window;
    charge_work(static_cast<double>(out[0].count()) *
                static_cast<double>(std::min(rows.size, image[1]) * std::min(columns.size, image[2])));
    int64_t i = 0;
    for (float& position : out[0].bytes.as<float>()) {
      const int64_t pixel = i / grid[3];
      const int64_t channel = i++ % grid[3];
      const int64_t top = rows.source(pixel / grid[2] % grid[1], 0);
      const int64_t left = columns.source(pixel % grid[2], 0);
      const float* plane =
          in[0].bytes.as<float>().data() + pixel / (grid[1] * grid[2]) * image[1] * image[2] * image[3] + channel;
      float peak = -HUGE_VALF;
      position = 0.1F;
      for (int64_t y = std::max<int64_t>(top, 0); y < std::min(top + rows.size, image[1]); ++y) {
        for (int64_t at = std::max<int64_t>(left, 0); at < std::min(left + columns.size, image[2]); ++at) {
          const float value = plane[(y * image[2] + at) * image[3]];
          if (value > peak) position = static_cast<float>((y - top) * columns.size + at - left) + 0.1F;
          peak = std::max(peak, value);
        }
      }
    }
  });
  return {largest, positions};
}

Value max_unpool(Builder& b, const Operator& op) {
  const auto options = struct_options<PoolFields>(op);
  if (options.width != options.stride_width || options.height != options.stride_height)
    unsupported("the stride must equal the window");
  const Value x = op.input(0).require_dtype(DType::kFloat32);
  const auto [n, h, w, c] = x.dims<4>();
  const auto spread = [&](Value each) { return b.reshape(each.require_shape(x.shape()), {n * h, 1, w, 1, c}); };
  const Shape window{options.height, 1, options.width, 1};
  const Value places = b.convert(b.reshape(b.indices(iota(element_count(window))), window), DType::kFloat32);
  const Value chosen = b.binary(BinaryOp::kEqual, spread(b.unary(UnaryOp::kFloor, op.input(1))), places);
  return b.reshape(b.select(chosen, spread(x), b.scalar(0)), {n, h * options.height, w * options.width, c});
}

constexpr auto kOperators = std::to_array<Lowering>({
    {"Convolution2DTransposeBias", convolution_2d_transpose_bias},
    {"MaxPoolingWithArgmax2D", max_pool_with_argmax},
    {"MaxUnpooling2D", max_unpool},
});

}  // namespace

Family mediapipe_operators() { return kOperators; }

}  // namespace tensorlane::tflite
