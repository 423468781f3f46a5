#include "formats/onnx/operators/contrib_weights.h"

#include "base/budget.h"
#include "formats/onnx/operators/matrix.h"
#include "graph/block_quantized.h"

namespace tensorlane::onnx {
namespace {

// What the codes of bitsandbytes' two formats stand for: FP4, and then NF4.
constexpr std::array<std::array<float, 16>, 2> kCodes{{
    {0, 1.F / 192, 2.F / 3, 1, 1.F / 3, 0.5F, 1.F / 6, 0.25F, 0, -1.F / 192, -2.F / 3, -1, -1.F / 3, -0.5F, -1.F / 6,
     -0.25F},
    {-1, -0.6961928F, -0.52507305F, -0.3949175F, -0.28444138F, -0.18477343F, -0.091050036F, 0, 0.0795803F, 0.1609302F,
     0.2461123F, 0.33791524F, 0.44070983F, 0.562617F, 0.72295684F, 1},
}};

int64_t read_size(const Operator& op, const char* name, int64_t otherwise = 0) {
  const int64_t size = op.get_int(name, otherwise);
  if (size < 1 || size > INT32_MAX) malformed("the attribute ", name, " cannot be ", size);
  return size;
}

int64_t read_bits(const Operator& op) {
  const int64_t bits = op.get_int("bits", 4);
  if (bits != 2 && bits != 4 && bits != 8) unsupported("weights of ", bits, " bits are not supported");
  return bits;
}

// Weights that a run supplies are treated as constants too, so a stage is compiled for each value.
ConstantTensor weights_at(Builder& b, const Operator& op, size_t i) {
  const Value x = op.stored_input(i);
  return (x.is_constant() ? x : b.constant(op.known(i))).constant();
}

// Views uint8 as unsigned integers of so many bits, from the low bits up. Each row of `shape` takes `stride` bytes.
Value unpacked(Builder& b, const ConstantTensor& packed, int64_t bits, const Shape& shape, int64_t stride) {
  const TensorType type{bits == 8 ? DType::kUint8 : DType::kUint4, shape};
  const size_t count = type.byte_size();
  const size_t run = shape.back();
  if (packed.type.dtype() != DType::kUint8 || run == 0 ||
      static_cast<int64_t>(count / run) * stride != element_count(packed.type.shape))
    invalid(packed.type, " does not hold ", shape, " numbers of ", bits, " bits");
  const Bytes bytes = packed.data->bytes();
  const std::string origin = text(packed.data->identity(), bits, shape);
  if (bits > 2) {
    const PackedArray array{.bytes = bytes,
                            .bits = static_cast<size_t>(bits),
                            .run = shape.back() * bits == stride * 8 ? 0 : run,
                            .stride = static_cast<size_t>(stride)};
    return b.constant({type, std::make_shared<const Constant>(array, count, origin)});
  }
  const auto widen = [=] {
    charge_work(static_cast<double>(count));
    const Bytes values = Bytes::uninitialized(count);
    for (size_t i = 0; i < count; ++i)
      values.data()[i] = bytes.data()[i / run * stride + i % run / 4] >> (i % run % 4 * 2) & std::byte{3};
    return values;
  };
  return b.constant({type, std::make_shared<const Constant>(widen, origin)});
}

// Dequantizes `values` by the inputs 2 and 3. If they were packed, so are their zero points, which default to the
// middle of the range.
Value dequantized_weights(Builder& b, const Operator& op, Value values, size_t axis, int64_t size, int64_t bits,
                          bool may_round_rows = false) {
  Shape block(values.rank(), 1);
  Shape blocks = values.shape();
  block[axis] = size;
  blocks[axis] = divide_up(blocks[axis], size);
  const Value scales = b.reshape(b.constant(weights_at(b, op, 2)), blocks);
  if (!is_float(scales.dtype())) malformed("the scales cannot be ", scales.type());
  Value zero_points;
  if (op.has_input(3)) {
    const ConstantTensor stored = weights_at(b, op, 3);
    if (stored.type.dtype() >= DType::kBool) malformed("the zero points cannot be ", stored.type);
    zero_points = stored.type.dtype() == DType::kUint8
                      ? unpacked(b, stored, bits, blocks, divide_up(blocks.back() * bits, 8))
                      : b.reshape(b.constant(stored), blocks);
  } else if (bits > 0) {
    zero_points = b.scalar(1 << (bits - 1), values.dtype());
  }
  return b.constant(dequantized({values.constant(), scales.constant(),
                                 zero_points ? zero_points.constant() : ConstantTensor(), block, may_round_rows}));
}

}  // namespace

// An accuracy_level of 4 permits the input to be rounded to int8. The others permit no less than 16 bits, and get
// float32.
Value matmul_blocks(Builder& b, const Operator& op) {
  if (op.has_input(4)) unsupported("its input g_idx is not supported");
  if (op.get_flag("weight_prepacked")) unsupported("weight_prepacked is not supported");
  const int64_t bits = read_bits(op);
  const int64_t block = read_size(op, "block_size");
  const Shape shape{read_size(op, "N"), read_size(op, "K")};
  if (block * bits % 8 != 0) malformed("the block_size cannot be ", block);
  const Value x = op.input(0);
  const Value values = unpacked(b, weights_at(b, op, 1), bits, shape, divide_up(shape[1], block) * block * bits / 8);
  const bool may_round = op.get_int("accuracy_level", 0) == 4;
  const Value y = multiply(b, x, dequantized_weights(b, op, values, 1, block, bits, may_round), {.transpose_b = true});
  return op.has_input(5) ? b.add(y, op.input(5).require_shape({shape[0]})) : y;
}

// The blocks run through the whole matrix, and the high half of each byte comes first.
Value matmul_bnb4(Builder& b, const Operator& op) {
  const int64_t format = op.get_int("quant_type");
  if (format != 0 && format != 1) unsupported("the quant_type ", format, " is not supported");
  if (!op.get_flag("transB", true)) unsupported("transB 0, which is for training, is not supported");
  const TensorType type{{}, {read_size(op, "N"), read_size(op, "K")}};
  const size_t size = type.byte_size();
  const int64_t block = read_size(op, "block_size");
  const ConstantTensor codes = weights_at(b, op, 1);
  const ConstantTensor scales = weights_at(b, op, 2);
  const int64_t count = element_count(type.shape);
  b.constant(codes).require_dtype(DType::kUint8);
  if (element_count(codes.type.shape) != divide_up(count, 2) || !is_float(scales.type.dtype()) ||
      element_count(scales.type.shape) != divide_up(count, block))
    invalid(codes.type, " and ", scales.type, " do not hold ", type.shape, " weights");
  const auto decode = [=, block = static_cast<size_t>(block)] {
    charge_work(static_cast<double>(count));
    const PackedArray nibbles = PackedArray::of_nibbles(codes.data->bytes(), false);
    const NumberReader factors(scales);
    const Bytes floats = Bytes::uninitialized(size);
    size_t i = 0;
    for (float& weight : floats.as<float>()) {
      weight = kCodes[format][nibbles.byte_at(i ^ 1)] * static_cast<float>(factors[i / block]);
      ++i;
    }
    return floats;
  };
  const std::string origin = text(codes.data->identity(), scales.data->identity(), Ints{format, block, count});
  const Value weights = b.constant({type, std::make_shared<const Constant>(decode, origin)});
  return multiply(b, op.input(0), weights, {.transpose_b = true});
}

Value gather_blocks(Builder& b, const Operator& op) {
  const ConstantTensor table = weights_at(b, op, 0);
  Value values = b.constant(table);
  if (!is_integer(values.dtype()) || size_of(values.dtype()) > 1) unsupported("cannot gather from ", values.type());
  const int64_t bits = values.dtype() == DType::kUint8 ? read_bits(op) : 0;
  if (op.has_input(3)) op.input(3).require_dtype(values.dtype());
  if (bits > 0) {
    const int64_t stride = values.dim(-1);
    values = unpacked(b, table, bits, joined(axes_between(values.shape(), 0, values.rank() - 1), {stride * 8 / bits}),
                      stride);
  }
  const size_t axis = resolve_axis(op.get_int("quantize_axis", 1), values.rank());
  return b.gather(dequantized_weights(b, op, values, axis, read_size(op, "block_size", 128), bits), op.input(1),
                  {resolve_axis(op.get_int("gather_axis", 0), values.rank()), 0, IndexRule::kWrapped});
}

}  // namespace tensorlane::onnx
