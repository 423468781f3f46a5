#include "formats/tflite/circle/layout.h"

#include "formats/tflite/circle/quantized.h"
#include "formats/tflite/lowering.h"

namespace tensorlane::tflite::circle {
namespace {

constexpr auto kInstanceNorm = static_cast<Code>(cb::BuiltinOperator::INSTANCE_NORM);

// How an operator depends on where the channels are.
enum class Role : uint8_t { kNone, kKeepsChannels, kFilters, kDepthwise, kScales, kSpreads, kGathers, kUnclear };

Role role_of(Code code) {
  if (code == kInstanceNorm) return Role::kScales;
  switch (code) {
    using enum Code;
    case AVERAGE_POOL_2D:
    case L2_POOL_2D:
    case MAX_POOL_2D:
    case RESIZE_BILINEAR:
    case RESIZE_NEAREST_NEIGHBOR: return Role::kKeepsChannels;
    case CONV_2D:
    case TRANSPOSE_CONV: return Role::kFilters;
    case DEPTHWISE_CONV_2D: return Role::kDepthwise;
    case DEPTH_TO_SPACE: return Role::kSpreads;
    case SPACE_TO_DEPTH: return Role::kGathers;
    case BATCH_TO_SPACE_ND:
    case CONV_3D:
    case CONV_3D_TRANSPOSE:
    case L2_NORMALIZATION:
    case LOCAL_RESPONSE_NORMALIZATION:
    case SPACE_TO_BATCH_ND: return Role::kUnclear;
    default: return Role::kNone;
  }
}

size_t image_input(Code code) { return code == Code::TRANSPOSE_CONV ? 2 : 0; }

// Whether an operator with the input `x` and the output `y` can have its channels along this axis. `other` is its input
// 1.
bool fits(Role role, const Shape& x, const Shape& other, const Shape& y, size_t axis) {
  if (x.size() != 4 || y.size() != 4) return true;
  const bool is_filter = other.size() == 4 && other[3] > 0 && x[axis] > 0;
  switch (role) {
    case Role::kKeepsChannels: return y[axis] == x[axis];
    case Role::kFilters: return is_filter && y[axis] == other[0] && x[axis] % other[3] == 0;
    case Role::kDepthwise: return is_filter && y[axis] == other[3] && other[3] % x[axis] == 0;
    case Role::kScales: return element_count(other) == 1 || element_count(other) == x[axis];
    case Role::kSpreads: return y[axis] <= x[axis];
    case Role::kGathers: return y[axis] >= x[axis];
    default: return true;
  }
}

}  // namespace

bool has_channels_first(const Subgraph& subgraph) {
  const File& file = *subgraph.file;
  if (!file.is_circle()) return false;
  const fb::SubGraph& stored = file.subgraph(subgraph.index);
  const cb::DataFormat format = as_circle<cb::SubGraph>(stored).data_format();
  if (format == cb::DataFormat::CHANNELS_LAST) return false;
  if (format != cb::DataFormat::CHANNELS_FIRST) malformed("there is no data format ", static_cast<int>(format));
  const auto shape_at = [&](const flatbuffers::Vector<int32_t>* slots, size_t i) {
    return i < length_of(slots) && slots->Get(i) >= 0 ? subgraph.declared[slots->Get(i)].shape : Shape();
  };
  bool matters = false;
  bool first = true;
  bool last = true;
  for (size_t i = 0; i < length_of(stored.operators()); ++i) {
    const fb::Operator& op = *stored.operators()->Get(i);
    const Code code = file.code_of(op).builtin;
    const Role role = role_of(code);
    const Shape x = shape_at(op.inputs(), image_input(code));
    if (role == Role::kNone || x.size() < 4) continue;
    matters = true;
    first &= fits(role, x, shape_at(op.inputs(), 1), shape_at(op.outputs(), 0), 1);
    last &= fits(role, x, shape_at(op.inputs(), 1), shape_at(op.outputs(), 0), 3);
  }
  if (matters && first == last) {
    unsupported("Subgraph ", subgraph.index,
                " is marked CHANNELS_FIRST, but its shapes do not show whether its operators take NCHW or NHWC");
  }
  return first && !last;
}

Values lower_channels_first(Builder& b, const Operator& op) {
  const Code code = op.code().builtin;
  const size_t image = image_input(code);
  if (role_of(code) == Role::kNone || op.input(image).rank() < 4) return lower(b, op);
  if (role_of(code) == Role::kUnclear) unsupported("it is not supported with CHANNELS_FIRST");
  Operator turned = op;
  turned.replace_input(image, b.transpose(op.input(image), {0, 2, 3, 1}));
  if (code == Code::TRANSPOSE_CONV) {
    const Ints sizes = op.ints(0, 4);
    turned.replace_input(
        0, b.constant(Tensor::of_integers({DType::kInt64, {4}}, {{sizes[0], sizes[2], sizes[3], sizes[1]}})));
  }
  return {b.transpose(lower(b, turned)[0], {0, 3, 1, 2})};
}

}  // namespace tensorlane::tflite::circle
