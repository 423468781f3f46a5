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

// The stored form is the count, then where each string starts and the last one ends, then the characters.
Bytes read_strings(const Bytes& stored, const TensorType& type, StringTable& table) {
  const Bytes bytes = aligned(stored, DType::kInt32);
  const std::span<const uint32_t> header = bytes.as<uint32_t>();
  const size_t count = type.count();
  if (header.size() < count + 2 || header[0] != count) malformed("the stored strings do not fill ", type);
  const Bytes numbers = Bytes::uninitialized(type.byte_size());
  for (size_t i = 0; i < count; ++i) {
    const uint32_t start = header[i + 1];
    const uint32_t end = header[i + 2];
    if (start > end || end > bytes.size()) malformed("string ", i, " is not within its buffer");
    charge_work(1 + static_cast<double>(end - start));
    numbers.as<uint32_t>()[i] = table.intern(bytes.view().substr(start, end - start));
  }
  return numbers;
}

// Reads the stored numbers, without their scales.
Constant read_numbers(const File& file, const fb::Tensor& tensor, const std::string& origin) {
  if (file.is_external(tensor)) unsupported("weights in other files are not supported");
  if (const auto& own = as_circle<cb::Tensor>(tensor);
      file.is_circle() && own.compression_type() != cb::CompressionType::NONE) {
    unsupported("the compression ", cb::EnumNameCompressionType(own.compression_type()), " (",
                static_cast<int>(own.compression_type()), ") is not supported");
  }
  if (circle::is_ggml(file, tensor)) return *dequantized(circle::read_ggml(file, tensor, origin)).data;
  const TensorType type = read_stored_type(file, tensor);
  const Bytes bytes = aligned(file.buffer(tensor.buffer()), type.dtype());
  const bool packed = type.dtype() == DType::kInt4 || type.dtype() == DType::kUint4;
  const auto nibbles = PackedArray::of_nibbles(bytes, type.dtype() == DType::kInt4);
  if (const fb::SparsityParameters* sparsity = tensor.sparsity()) {
    const auto expand = [=] { return densify(*sparsity, packed ? nibbles.unpack(2 * bytes.size()) : bytes, type); };
    return {expand, origin};
  }
  if (bytes.size() != (packed ? (type.byte_size() + 1) / 2 : type.byte_size())) {
    malformed(bytes.size(), " bytes are stored for ", type);
  }
  // Tensors that share a buffer share their packed weights.
  const std::string buffer = text("buffer ", tensor.buffer());
  return packed ? Constant(nibbles, type.count(), text(buffer, " as ", type)) : Constant(bytes, buffer);
}

// Each run of `block_size` values along the last axis has a scale, and perhaps a zero point, in another tensor.
ConstantTensor read_blockwise(const File& file, const fb::SubGraph& subgraph, const fb::Tensor& tensor,
                              const std::string& origin) {
  const fb::BlockwiseQuantization& stored = *blocks_of(file, tensor);
  if (!file.is_circle() && length_of(stored.block_shape()) > 0)
    unsupported("blocks that span several axes are not supported");
  const auto read = [&](const fb::Tensor& each, const char* part) {
    return ConstantTensor{read_stored_type(file, each),
                          std::make_shared<const Constant>(read_numbers(file, each, origin + part))};
  };
  BlockQuantized blocks{
      read(tensor, " values"), read(entry(subgraph.tensors(), stored.scales(), "tensor"), " scales"), {}, {}};
  if (stored.zero_points() >= 0)
    blocks.zero_points = read(entry(subgraph.tensors(), stored.zero_points(), "tensor"), " zero points");
  const Shape& shape = blocks.values.type.shape;
  const int32_t size = stored.block_size();
  if (size < 1 || shape.empty() || shape.back() % size != 0)
    malformed(blocks.scales.type, " cannot scale ", blocks.values.type, " in blocks of ", size);
  blocks.block.assign(shape.size(), 1);
  blocks.block.back() = size;
  return dequantized(blocks);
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
  if (is_list(tensor)) unsupported("constants of type VARIANT are not supported");
  if (type.dtype() == DType::kString) return made(Constant(read_strings(bytes, type, strings)));
  const std::string origin = text("tensor ", subgraph, " ", index);
  if (blocks_of(file, tensor) != nullptr) return read_blockwise(file, file.subgraph(subgraph), tensor, origin);
  return made(read_numbers(file, tensor, origin));
}

}  // namespace tensorlane::tflite
