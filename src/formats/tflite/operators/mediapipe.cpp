// MediaPipe's custom operators.
#include <cstring>

#include "formats/tflite/lowering.h"
#include "formats/tflite/operators/window.h"

namespace tensorlane::tflite {
namespace {

// These operators' options are the first fields of one of LiteRT's C structs, as they lay in memory.
template <class Fields>
Fields struct_options(const Operator& op) {
  Fields fields{};
  if (op.custom_options().size() < sizeof fields) invalid("its options have ", op.custom_options().size(), " bytes");
  std::memcpy(&fields, op.custom_options().data(), sizeof fields);
  return fields;
}

// The C enumeration starts with "unknown".
fb::Padding c_padding(int32_t padding) {
  if (padding != 1 && padding != 2) invalid("there is no padding mode ", padding);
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

constexpr auto kOperators = std::to_array<Lowering>({
    {"Convolution2DTransposeBias", convolution_2d_transpose_bias},
});

}  // namespace

Family mediapipe_operators() { return kOperators; }

}  // namespace tensorlane::tflite
