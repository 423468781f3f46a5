#include "graph/block_quantized.h"

#include <algorithm>
#include <cstring>

#include "base/budget.h"
#include "base/error.h"
#include "base/float16.h"
#include "graph/shape_rules.h"

namespace tensorlane {
namespace {

// A smaller table of floats may as well be widened or transposed whole.
constexpr size_t kLeastFloatTable = 1 << 18;

template <class T>
T load(const std::byte* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

// A quantized type has one block for each channel, or one in all.
BlockQuantized blocks_of_type(const ConstantTensor& stored) {
  const auto& [scales, zero_points, axis, ties_to_even] = *stored.type.element.quantization();
  const auto list = [&](DType dtype, const Reals& numbers) {
    const Tensor tensor = Tensor::of_reals({dtype, {std::ssize(numbers)}}, numbers);
    return ConstantTensor{tensor.type, std::make_shared<const Constant>(tensor.bytes)};
  };
  Shape block = stored.type.shape;
  if (scales.size() > 1) block[axis] = 1;
  return {{{stored.type.dtype(), stored.type.shape}, stored.data},
          list(DType::kFloat32, {scales.begin(), scales.end()}),
          list(stored.type.dtype(), {zero_points.begin(), zero_points.end()}),
          block};
}

// If the transpose only moves the first axes to the end, the number of their elements. Otherwise 0.
int64_t rows_of_rotation(const Shape& shape, Ints order) {
  std::erase_if(order, [&](int64_t axis) { return shape[axis] == 1; });
  const auto moved = std::ranges::is_sorted_until(order);
  const bool rotates = moved != order.end() && std::is_sorted(moved, order.end()) && order.back() < order.front();
  return rotates ? count_between(shape, 0, order.front()) : 0;
}

}  // namespace

ConstantTensor dequantized(const BlockQuantized& blocks) {
  const Shape& shape = blocks.values.type.shape;
  const TensorType type{{}, shape};
  const size_t size = type.byte_size();
  size_t count = 1;
  bool fits = blocks.block.size() == shape.size();
  for (size_t axis = 0; fits && axis < shape.size(); ++axis) {
    fits = blocks.block[axis] > 0 && blocks.block[axis] <= INT32_MAX;
    if (fits) count *= (shape[axis] + blocks.block[axis] - 1) / blocks.block[axis];
  }
  const size_t zero_points = blocks.zero_points ? blocks.zero_points.type.count() : 1;
  if (!fits || blocks.scales.type.count() != count || (zero_points != count && zero_points != 1))
    malformed(blocks.scales.type, " cannot scale ", blocks.values.type, " in blocks of ", blocks.block);

  Constant::Derivation derivation{text("blocks", blocks.block), {}, {}, 1, std::make_shared<BlockQuantized>(blocks)};
  for (const ConstantTensor* part : {&blocks.values, &blocks.scales, &blocks.zero_points}) {
    if (!*part) continue;
    derivation.name += text(part->type);
    derivation.sources.push_back(part->data);
  }
  derivation.compute = [blocks, size](std::span<const Bytes> sources) {
    BlockQuantized computed = blocks;
    const Bytes* source = sources.data();
    for (ConstantTensor* part : {&computed.values, &computed.scales, &computed.zero_points}) {
      if (*part) part->data = std::make_shared<const Constant>(*source++);
    }
    const Bytes floats = Bytes::uninitialized(size);
    BlockReader(computed).dequantize(0, size / sizeof(float), floats.data());
    return floats;
  };
  return {type, std::make_shared<const Constant>(std::move(derivation))};
}

const BlockQuantized* as_blocks(const ConstantTensor& constant) {
  const BlockQuantized* blocks = constant ? constant.data->blocks().get() : nullptr;
  // The same bytes may be read as another type.
  return blocks != nullptr && blocks->scales && blocks->dtype == constant.type.dtype() ? blocks : nullptr;
}

std::optional<BlockQuantized> stored_form_of(const ConstantTensor& constant) {
  if (!constant) return std::nullopt;
  const DType dtype = constant.type.dtype();
  if (const auto& form = constant.data->blocks()) return form->dtype == dtype ? std::optional(*form) : std::nullopt;
  const bool is_stored = !constant.data->is_deferred() || constant.data->misaligned_bytes();
  if (!is_stored || (dtype != DType::kFloat32 && dtype != DType::kFloat16)) return std::nullopt;
  return BlockQuantized{.values = constant, .scales = {}, .zero_points = {}, .block = {}, .dtype = dtype};
}

std::shared_ptr<const BlockQuantized> blocks_after(const Op& op, const ConstantTensor& input,
                                                   const TensorType& output) {
  const bool converts = std::holds_alternative<Convert>(op);
  if (converts && output.dtype() == DType::kFloat32 && input.type.element.is_quantized() &&
      size_of(input.type.dtype()) == 1)
    return std::make_shared<BlockQuantized>(blocks_of_type(input));
  const std::optional<BlockQuantized> before = stored_form_of(input);
  if (!before || (output.dtype() != DType::kFloat32 && output.dtype() != DType::kFloat16)) return nullptr;
  const auto after = std::make_shared<BlockQuantized>(*before);
  after->dtype = output.dtype();
  after->is_rounded |= output.dtype() == DType::kFloat16 && before->values.type.dtype() != DType::kFloat16;
  if (converts) return after;
  const auto* transpose = std::get_if<Transpose>(&op);
  const int64_t rows = transpose == nullptr ? 0 : rows_of_rotation(input.type.shape, transpose->permutation);
  const bool undoes = before->transposed_rows * rows == element_count(output.shape);
  after->transposed_rows = undoes ? 0 : rows;
  return rows != 0 && (undoes || before->transposed_rows == 0) ? after : nullptr;
}

NumberReader::NumberReader(const ConstantTensor& constant) {
  if (!constant) {
    array_.bytes = Bytes::zeroed(1);
    return;
  }
  dtype_ = constant.type.dtype();
  is_uniform_ = constant.type.count() == 1;
  const size_t bits = 8 * size_of(dtype_);
  if (bits == 8) sign_ = range_of(dtype_).min < 0 ? 0x80 : 0;
  const PackedArray* packed = constant.data->packed();
  if (bits > 8 && dtype_ != DType::kFloat16 && dtype_ != DType::kFloat32) {
    dtype_ = DType::kFloat64;
    array_ = {Tensor::of_reals({dtype_, constant.type.shape}, read_reals(constant.tensor())).bytes, 64};
  } else if (packed != nullptr && std::max<size_t>(packed->bits, 8) == bits) {
    array_ = *packed;
  } else {
    array_ = {constant.data->bytes(), bits};
  }
}

float NumberReader::float_at(size_t index) const {
  const std::byte* const address = array_.address_of(index);
  return dtype_ == DType::kFloat16 ? load<Float16>(address).widen() : load<float>(address);
}

double NumberReader::operator[](size_t index) const {
  if (is_uniform_) index = 0;
  switch (dtype_) {
    case DType::kFloat16:
    case DType::kFloat32: return float_at(index);
    case DType::kFloat64: return load<double>(array_.address_of(index));
    default: return integer_at(index);
  }
}

BlockReader::BlockReader(const BlockQuantized& blocks)
    : blocks(blocks), values(blocks.values), scales(blocks.scales), zero_points(blocks.zero_points) {}

size_t BlockReader::block_of(size_t index) const {
  size_t found = 0;
  size_t stride = 1;
  for (size_t axis = blocks.block.size(); axis-- > 0;) {
    const size_t size = blocks.values.type.shape[axis];
    const size_t block = blocks.block[axis];
    found += index % size / block * stride;
    stride *= (size + block - 1) / block;
    index /= size;
  }
  return found;
}

std::byte* BlockReader::write(float number, std::byte* out) const {
  if (blocks.dtype == DType::kFloat16) {
    *reinterpret_cast<Float16*>(out) = Float16::narrow(number);
    return out + sizeof(Float16);
  }
  *reinterpret_cast<float*>(out) = blocks.is_rounded ? Float16::narrow(number).widen() : number;
  return out + sizeof(float);
}

std::byte* BlockReader::copy_floats(size_t first, size_t count, std::byte* out) const {
  const size_t rows = std::max<size_t>(blocks.transposed_rows, 1);
  const size_t columns = blocks.values.type.count() / rows;
  for (size_t index = first; index < first + count; ++index)
    out = write(values.float_at(index % rows * columns + index / rows), out);
  return out;
}

std::byte* BlockReader::dequantize(size_t first, size_t count, std::byte* out) const {
  charge_work(2 * static_cast<double>(count));
  if (!blocks.scales) return copy_floats(first, count, out);
  const size_t row = blocks.block.empty() ? 1 : blocks.values.type.shape.back();
  const size_t width = blocks.block.empty() ? 1 : blocks.block.back();
  size_t block = 0;
  size_t left = 0;
  double scale = 0;
  double zero_point = 0;
  for (size_t index = first; index < first + count; ++index, --left) {
    if (left == 0) {
      const size_t column = index % row;
      block = index == first || column == 0 ? block_of(index) : block + 1;
      left = std::min(width - column % width, row - column);
      scale = scales[block];
      zero_point = zero_points[block];
    }
    out = write(static_cast<float>((values[index] - zero_point) * scale), out);
  }
  return out;
}

decltype(Opaque::kernel) block_gather_kernel(const Op& op, const Values& inputs) {
  const auto* gather = std::get_if<Gather>(&op);
  if (gather == nullptr || gather->batch_axes > 0) return nullptr;
  const std::optional<BlockQuantized> blocks = stored_form_of(inputs[0].operand());
  if (!blocks) return nullptr;
  const TensorType& stored = blocks->values.type;
  const bool is_transposed = blocks->transposed_rows != 0;
  const bool is_computed = is_transposed || stored.dtype() != blocks->dtype;
  // What constant indices pick is held by each stage, so it must be a small part.
  const bool picks_few = !inputs[1].is_constant() || 16 * inputs[1].count() <= inputs[0].shape()[gather->axis];
  const bool suits = blocks->scales ? !is_transposed && size_of(stored.dtype()) == 1
                                    : is_computed && picks_few && stored.count() >= kLeastFloatTable;
  if (!suits) return nullptr;
  return [reader = BlockReader(*blocks), gather = *gather, split = AxisSplit(inputs[0].shape(), gather->axis)](
             Tensors in, Tensors out) {
    const Ints indices = read_integers(in[0]);
    std::byte* to = out[0].bytes.data();
    for (int64_t outer = 0; outer < split.outer; ++outer) {
      for (const int64_t index : indices)
        to = reader.dequantize((outer * split.size + resolve_index(index, split.size, gather.rule)) * split.inner,
                               split.inner, to);
    }
  };
}

}  // namespace tensorlane
