#include "formats/tflite/circle/ggml.h"

namespace tensorlane::tflite::circle {
namespace {

constexpr size_t kBlockValues = 32;
constexpr size_t kScaleBytes = 2;

}  // namespace

bool is_ggml(const File& file, const fb::Tensor& tensor) {
  const cb::TensorType type = as_circle<cb::Tensor>(tensor).type();
  return file.is_circle() && (type == cb::TensorType::GGML_Q4_0 || type == cb::TensorType::GGML_Q8_0);
}

// A Q8_0 block holds int8. The bytes of a Q4_0 block have its first 16 values, plus 8, in their low halves.
BlockQuantized read_ggml(const File& file, const fb::Tensor& tensor, const std::string& origin) {
  const Bytes bytes = file.buffer(tensor.buffer());
  const bool has_nibbles = as_circle<cb::Tensor>(tensor).type() == cb::TensorType::GGML_Q4_0;
  const size_t bits = has_nibbles ? 4 : 8;
  const size_t stride = kScaleBytes + kBlockValues * bits / 8;
  const TensorType type{has_nibbles ? DType::kUint4 : DType::kInt8, ints_of(tensor.shape())};
  if (tensor.sparsity() != nullptr) unsupported("GGML weights cannot be sparse");
  const size_t count = type.byte_size() / kBlockValues;
  if (type.shape.empty() || type.shape.back() % kBlockValues != 0 || count * stride != bytes.size())
    malformed(bytes.size(), " bytes of GGML blocks are stored for ", type.shape);

  const size_t skipped = count == 0 ? 0 : kScaleBytes;
  const PackedArray values{bytes.slice(skipped, bytes.size() - skipped), bits, 0, kBlockValues, stride, true};
  const PackedArray scales{bytes, 8 * kScaleBytes, 0, 1, stride};
  BlockQuantized blocks{
      {type, std::make_shared<const Constant>(values, type.count(), origin)},
      {{DType::kFloat16, {static_cast<int64_t>(count)}},
       std::make_shared<const Constant>(scales, count, text(origin, " scales"))},
      {{type.element, {}}, std::make_shared<const Constant>(Tensor::filled(type.element, has_nibbles ? 8 : 0).bytes)},
      Shape(type.shape.size(), 1)};
  blocks.block.back() = kBlockValues;
  return blocks;
}

}  // namespace tensorlane::tflite::circle
