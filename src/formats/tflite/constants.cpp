#include "formats/tflite/constants.h"

#include <cstring>

#include "base/budget.h"
#include "formats/tflite/circle/ggml.h"
#include "formats/tflite/sparsity.h"
#include "formats/tflite/tensors.h"

namespace tensorlane::tflite {
namespace {

Bytes aligned(const Bytes& bytes, DType dtype) {
  const bool is_aligned = reinterpret_cast<uintptr_t>(bytes.data()) % size_of(dtype) == 0;
  return is_aligned ? bytes : Bytes::copy_of(bytes.data(), bytes.size());
}

// The low half of each byte comes first.
Bytes unpack_nibbles(const Bytes& packed, size_t count, DType dtype) {
  const int sign = dtype == DType::kInt4 ? 8 : 0;
  charge_work(static_cast<double>(count) / 2);
  const Bytes values = Bytes::uninitialized(count);
  for (size_t i = 0; i < count; ++i) {
    values.as<int8_t>()[i] = static_cast<int8_t>(((packed.as<uint8_t>()[i / 2] >> (i % 2 * 4) & 15) ^ sign) - sign);
  }
  return values;
}

// The count, then where each string starts and the last one ends, then the characters.
Bytes read_strings(const Bytes& stored, const TensorType& type, StringTable& table) {
  const Bytes bytes = aligned(stored, DType::kInt32);
  const std::span<const uint32_t> header = bytes.as<uint32_t>();
  const size_t count = type.count();
  if (header.size() < count + 2 || header[0] != count) invalid("the stored strings do not fill ", type);
  const Bytes numbers = Bytes::uninitialized(type.byte_size());
  for (size_t i = 0; i < count; ++i) {
    const uint32_t start = header[i + 1];
    const uint32_t end = header[i + 2];
    if (start > end || end > bytes.size()) invalid("string ", i, " is not within its buffer");
    charge_work(1 + static_cast<double>(end - start));
    numbers.as<uint32_t>()[i] = table.intern(bytes.view().substr(start, end - start));
  }
  return numbers;
}

// The stored numbers, without their scales.
Constant read_numbers(const File& file, const fb::Tensor& tensor, const std::string& origin) {
  if (file.is_external(tensor)) unsupported("weights in other files are not supported");
  if (const auto& own = as_circle<cb::Tensor>(tensor);
      file.is_circle() && own.compression_type() != cb::CompressionType::NONE) {
    unsupported("the compression ", cb::EnumNameCompressionType(own.compression_type()), " (",
                static_cast<int>(own.compression_type()), ") is not supported");
  }
  if (circle::is_ggml(file, tensor)) return circle::read_ggml(file, tensor, origin);
  const TensorType type = read_stored_type(file, tensor);
  const Bytes bytes = aligned(file.buffer(tensor.buffer()), type.dtype());
  const bool packed = type.dtype() == DType::kInt4 || type.dtype() == DType::kUint4;
  if (const fb::SparsityParameters* sparsity = tensor.sparsity()) {
    const auto expand = [=] {
      return densify(*sparsity, packed ? unpack_nibbles(bytes, 2 * bytes.size(), type.dtype()) : bytes, type);
    };
    return {expand, origin};
  }
  if (bytes.size() != (packed ? (type.byte_size() + 1) / 2 : type.byte_size())) {
    invalid(bytes.size(), " bytes are stored for ", type);
  }
  if (packed) return {[=] { return unpack_nibbles(bytes, type.count(), type.dtype()); }, origin};
  // Tensors that share a buffer share their packed weights.
  return Constant(bytes, text("buffer ", tensor.buffer()));
}

// Each run of `block_size` values along the last axis has a scale, and perhaps a zero point, in another tensor.
Constant read_blockwise(const File& file, const fb::SubGraph& subgraph, const fb::Tensor& tensor,
                        const std::string& origin) {
  const fb::BlockwiseQuantization& blocks = *blocks_of(file, tensor);
  if (!file.is_circle() && length_of(blocks.block_shape()) > 0)
    unsupported("blocks that span several axes are not supported");
  const auto read = [&](const fb::Tensor& each) {
    return ConstantTensor{read_stored_type(file, each),
                          std::make_shared<const Constant>(read_numbers(file, each, origin))};
  };
  const ConstantTensor values = read(tensor);
  const ConstantTensor scales = read(entry(subgraph.tensors(), blocks.scales(), "tensor"));
  const ConstantTensor zero_points =
      blocks.zero_points() < 0 ? ConstantTensor() : read(entry(subgraph.tensors(), blocks.zero_points(), "tensor"));
  const int32_t size = blocks.block_size();
  if (size < 1 || values.type.shape.empty() || values.type.shape.back() % size != 0 ||
      values.type.count() / size != scales.type.count() ||
      (zero_points && zero_points.type.count() != scales.type.count())) {
    invalid(scales.type, " cannot scale ", values.type, " in blocks of ", size);
  }
  const auto dequantize = [=] {
    charge_work(static_cast<double>(values.type.count()));
    const Reals factors = read_reals(scales.tensor());
    const Reals offsets = zero_points ? read_reals(zero_points.tensor()) : Reals(factors.size());
    Reals reals = read_reals(values.tensor());
    for (size_t i = 0; i < reals.size(); ++i) reals[i] = (reals[i] - offsets[i / size]) * factors[i / size];
    return Tensor::of_reals({DType::kFloat32, values.type.shape}, reals).bytes;
  };
  return {dequantize, origin};
}

}  // namespace

ConstantTensor read_constant(const File& file, size_t subgraph, size_t index, StringTable& strings) {
  const fb::Tensor& tensor = *file.subgraph(subgraph).tensors()->Get(index);
  const TensorType type = read_type(file, tensor);
  const auto made = [&](Constant constant) {
    return ConstantTensor{type, std::make_shared<const Constant>(std::move(constant))};
  };
  const Bytes bytes = file.buffer(tensor.buffer());
  if (!bytes && !file.is_external(tensor) && tensor.sparsity() == nullptr) {
    // An empty constant has no buffer.
    return type.count() == 0 ? made(Constant(Bytes::zeroed(0))) : ConstantTensor();
  }
  if (type.dtype() == DType::kString) return made(Constant(read_strings(bytes, type, strings)));
  const std::string origin = text("tensor ", subgraph, " ", index);
  return made(blocks_of(file, tensor) != nullptr ? read_blockwise(file, file.subgraph(subgraph), tensor, origin)
                                                 : read_numbers(file, tensor, origin));
}

}  // namespace tensorlane::tflite
