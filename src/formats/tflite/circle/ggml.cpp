#include "formats/tflite/circle/ggml.h"

#include "base/float16.h"

namespace tensorlane::tflite::circle {
namespace {

constexpr int64_t kValues = 32;
constexpr int64_t kScaleBytes = 2;

// A Q8_0 block holds int8. The bytes of a Q4_0 block have its first 16 values, plus 8, in their low halves.
struct Blocks {
  Bytes bytes;
  bool has_nibbles;

  Blocks(const File& file, const fb::Tensor& tensor)
      : bytes(file.buffer(tensor.buffer())),
        has_nibbles(as_circle<cb::Tensor>(tensor).type() == cb::TensorType::GGML_Q4_0) {}

  int32_t stride() const { return kScaleBytes + (has_nibbles ? kValues / 2 : kValues); }
  size_t count() const { return bytes.size() / stride(); }
  const uint8_t* at(size_t block) const { return &bytes.as<uint8_t>()[block * stride()]; }

  Bytes scales() const {
    const Bytes all = Bytes::uninitialized(count() * sizeof(float));
    for (size_t i = 0; i < count(); ++i)
      all.as<float>()[i] = Float16{static_cast<uint16_t>(at(i)[0] | at(i)[1] << 8)}.widen();
    return all;
  }

  Bytes reals() const {
    const Bytes factors = scales();
    const Bytes all = Bytes::uninitialized(count() * kValues * sizeof(float));
    float* out = all.as<float>().data();
    for (size_t block = 0; block < count(); ++block) {
      const uint8_t* stored = at(block) + kScaleBytes;
      for (int i = 0; i < kValues; ++i) {
        const int value = has_nibbles ? (stored[i % 16] >> (i / 16 * 4) & 15) - 8 : static_cast<int8_t>(stored[i]);
        *out++ = factors.as<float>()[block] * static_cast<float>(value);
      }
    }
    return all;
  }
};

}  // namespace

bool is_ggml(const File& file, const fb::Tensor& tensor) {
  const cb::TensorType type = as_circle<cb::Tensor>(tensor).type();
  return file.is_circle() && (type == cb::TensorType::GGML_Q4_0 || type == cb::TensorType::GGML_Q8_0);
}

Constant read_ggml(const File& file, const fb::Tensor& tensor, const std::string& origin) {
  const Blocks blocks(file, tensor);
  const TensorType type{{}, ints_of(tensor.shape())};
  if (tensor.sparsity() != nullptr) unsupported("GGML weights cannot be sparse");
  if (type.shape.empty() || type.shape.back() % kValues != 0 ||
      type.byte_size() / sizeof(float) / kValues * blocks.stride() != blocks.bytes.size()) {
    invalid(blocks.bytes.size(), " bytes of GGML blocks are stored for ", type.shape);
  }
  return {[blocks] { return blocks.reals(); }, origin};
}

Value gather_ggml(Builder& b, const File& file, const fb::Tensor& tensor, Value indices) {
  const Blocks blocks(file, tensor);
  const Shape shape = ints_of(tensor.shape());
  const auto look_up = [&](DType dtype, int64_t width, Constant data) {
    const TensorType type{dtype, {shape[0], count_between(shape, 1, shape.size()) / kValues * width}};
    const Value rows = b.gather(b.constant({type, std::make_shared<const Constant>(std::move(data))}), indices, 0);
    return b.reshape(rows, {-1, width});
  };
  const std::string origin = text("buffer ", tensor.buffer());
  const Value scales =
      look_up(DType::kFloat32, 1, {[blocks] { return blocks.scales(); }, text(origin, " scales ", blocks.stride())});
  const Value stored =
      look_up(blocks.has_nibbles ? DType::kUint8 : DType::kInt8, blocks.stride(), Constant(blocks.bytes, origin));
  Value values = b.slice_axis(b.convert(stored, DType::kFloat32), 1, kScaleBytes, blocks.stride() - kScaleBytes);
  if (blocks.has_nibbles) {
    const Value high = b.unary(UnaryOp::kFloor, b.mul(values, b.scalar(1. / 16)));
    values = b.sub(b.concat({b.sub(values, b.mul(high, b.scalar(16))), high}, 1), b.scalar(8));
  }
  return b.reshape(b.mul(values, scales), joined(indices.shape(), axes_between(shape, 1)));
}

}  // namespace tensorlane::tflite::circle
