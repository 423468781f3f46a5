#include "formats/onnx/tensors.h"

#include <array>
#include <charconv>
#include <cstring>
#include <utility>

#include "base/budget.h"
#include "base/error.h"
#include "base/protobuf.h"

namespace tensorlane::onnx {
namespace {

// By the numbers of `TensorProto.DataType`, from 1.
constexpr std::array kCommonTypes{
    DType::kFloat32, DType::kUint8,     DType::kInt8,       DType::kUint16,   DType::kInt16,   DType::kInt32,
    DType::kInt64,   DType::kString,    DType::kBool,       DType::kFloat16,  DType::kFloat64, DType::kUint32,
    DType::kUint64,  DType::kComplex64, DType::kComplex128, DType::kBFloat16,
};
constexpr std::array kLaterTypes{"float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz",
                                 "uint4",        "int4",           "float4e2m1", "float8e8m0",
                                 "uint2",        "int2",           "float6e2m3", "float6e3m2"};
constexpr int64_t kUint4 = 21;
constexpr int64_t kInt4 = 22;

// A misaligned tensor up to this size is copied at once. A larger one is copied for whoever reads it.
constexpr size_t kLargestCopied = 4096;

bool has_nibbles(DType dtype) { return dtype == DType::kInt4 || dtype == DType::kUint4; }

size_t stored_size(const TensorType& type) {
  return has_nibbles(type.dtype()) ? (type.byte_size() + 1) / 2 : type.byte_size();
}

ConstantTensor named_by_data(const Tensor& tensor) {
  return {tensor.type, std::make_shared<const Constant>(tensor.bytes)};
}

// The fields of a tensor that hold its elements. Its type decides which of them it uses, unless it has `raw`.
struct Elements {
  explicit Elements(std::string_view message) {
    Fields fields(message);
    while (const uint32_t field = fields.next()) {
      if (field == 4 || field == 10) floats.push_back(fields.fixed(field == 4 ? sizeof(float) : sizeof(double)));
      if (field == 5 || field == 7 || field == 11) fields.append_integers(integers);
      if (field == 6) strings.push_back(fields.bytes());
      if (field == 9) raw = fields.bytes();
    }
    if (floats.size() == 1 && raw.empty()) raw = floats[0];
  }

  // Gives the numbers in the form that `raw` would have. An integer holds an element's bits, or two nibbles.
  Bytes joined(DType dtype) const {
    std::string all;
    for (const std::string_view part : floats) all += part;
    const size_t size = std::min(size_of(dtype), sizeof(int64_t));
    for (const int64_t& integer : integers) all.append(reinterpret_cast<const char*>(&integer), size);
    return Bytes::copy_of(all.data(), all.size());
  }

  std::string_view raw;
  proto::Names floats;
  Ints integers;
  proto::Names strings;
};

Constant constant_of(Bytes bytes, const TensorType& type, std::string origin) {
  const DType dtype = type.dtype();
  if (has_nibbles(dtype))
    return {PackedArray::of_nibbles(std::move(bytes), dtype == DType::kInt4), type.count(), std::move(origin)};
  if (dtype == DType::kBool) {
    bytes = Bytes::copy_of(bytes.data(), bytes.size());
    for (uint8_t& truth : bytes.as<uint8_t>()) truth = truth != 0 ? 1 : 0;
  }
  // Protocol Buffers align nothing.
  if (reinterpret_cast<uintptr_t>(bytes.data()) % size_of(dtype) != 0) {
    if (bytes.size() > kLargestCopied)
      return {PackedArray{.bytes = std::move(bytes), .bits = 8 * size_of(dtype)}, type.count(), std::move(origin)};
    bytes = Bytes::copy_of(bytes.data(), bytes.size());
  }
  return Constant(std::move(bytes), std::move(origin));
}

uint64_t number_in(const proto::Properties& properties, std::string_view key, uint64_t otherwise) {
  const auto found = properties.find(key);
  if (found == properties.end()) return otherwise;
  const std::string_view digits = found->second;
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc() || end != digits.data() + digits.size())
    malformed("the ", key, " ", quote(digits), " is not a number of bytes");
  return number;
}

// An index is a position in the flattened tensor, or a row of coordinates.
Tensor densify(const Tensor& values, const Tensor& indices, const Shape& shape) {
  const size_t width = indices.shape().size() == 2 ? shape.size() : 1;
  if (indices.dtype() != DType::kInt64 || indices.count() != values.count() * width)
    malformed("the indices ", indices.type, " do not place ", values.type, " in ", shape);
  const TensorType type{values.dtype(), shape};
  charge_work(static_cast<double>(type.byte_size()));
  const Tensor dense = Tensor::zeros(type);
  const Shape sizes = width == shape.size() ? shape : Shape{element_count(shape)};
  const Ints coordinates = read_integers(indices);
  const size_t size = size_of(values.dtype());
  for (size_t i = 0; i < values.count(); ++i) {
    int64_t at = 0;
    for (size_t axis = 0; axis < width; ++axis)
      at = at * sizes[axis] + checked_index(coordinates[i * width + axis], sizes[axis]);
    std::memcpy(dense.bytes.data() + at * size, values.bytes.data() + i * size, size);
  }
  return dense;
}

}  // namespace

DType dtype_of(int64_t data_type) {
  if (data_type == kUint4 || data_type == kInt4) return data_type == kInt4 ? DType::kInt4 : DType::kUint4;
  if (data_type < 1) malformed("there is no element type ", data_type);
  if (data_type <= std::ssize(kCommonTypes)) return kCommonTypes[data_type - 1];
  const int64_t later = data_type - std::ssize(kCommonTypes) - 1;
  unsupported("the element type ", later < std::ssize(kLaterTypes) ? kLaterTypes[later] : text(data_type),
              " is not supported");
}

double external_end_of(const proto::Tensor& tensor) {
  try {
    return static_cast<double>(number_in(tensor.external, "offset", 0)) +
           static_cast<double>(stored_size({dtype_of(tensor.data_type), tensor.shape}));
  } catch (const Error&) {
    return 0;
  }
}

ConstantTensor TensorReader::read(const proto::Tensor& tensor) const {
  ConstantTensor constant;
  located(text("Tensor ", quote(tensor.name)), [&] {
    constant = read_dense(tensor);
    if (tensor.indices)
      constant = named_by_data(densify(constant.tensor(), read_dense(*tensor.indices).tensor(), tensor.dense_shape));
  });
  return constant;
}

ConstantTensor TensorReader::read(const proto::Attribute& attribute) const {
  using enum proto::Attribute::Kind;
  if (attribute.tensor) return read(*attribute.tensor);
  const auto shape = [&](size_t count) { return attribute.kind < kFloats ? Shape() : Shape(1, count); };
  switch (attribute.kind) {
    case kFloat:
    case kFloats:
      return named_by_data(Tensor::of_reals({DType::kFloat32, shape(attribute.floats.size())}, attribute.floats));
    case kInt:
    case kInts:
      return named_by_data(Tensor::of_integers({DType::kInt64, shape(attribute.ints.size())}, attribute.ints));
    case kString:
    case kStrings: return named_by_data(intern(attribute.strings, shape(attribute.strings.size())));
    default: malformed("the attribute ", quote(attribute.name), " holds no tensor");
  }
}

ConstantTensor TensorReader::read_dense(const proto::Tensor& tensor) const {
  const TensorType type{dtype_of(tensor.data_type), tensor.shape};
  const size_t size = stored_size(type);
  const auto offset_of = [&](std::string_view part) { return static_cast<size_t>(part.data() - file_.view().data()); };
  const Elements elements(tensor.message);
  if (type.dtype() == DType::kString) return named_by_data(intern(elements.strings, type.shape));
  const Bytes bytes = tensor.is_external     ? read_external(tensor, size)
                      : elements.raw.empty() ? elements.joined(type.dtype())
                                             : file_.slice(offset_of(elements.raw), elements.raw.size());
  if (bytes.size() != size) malformed(bytes.size(), " bytes are stored for ", type);
  return {type, std::make_shared<const Constant>(constant_of(bytes, type, text("at ", offset_of(tensor.message))))};
}

Bytes TensorReader::read_external(const proto::Tensor& tensor, size_t size) const {
  const std::string_view location = tensor.external.at("location");
  const auto found = external_.find(location);
  if (found == external_.end()) malformed("its data is in the file ", quote(location), ", which was not given");
  const Bytes& bytes = found->second;
  const uint64_t offset = number_in(tensor.external, "offset", 0);
  // onnxruntime reads a length of 0 as none.
  const uint64_t length = number_in(tensor.external, "length", 0);
  if (length != 0 && length != size) malformed(length, " bytes are stored where ", size, " are needed");
  if (offset > bytes.size() || size > bytes.size() - offset) {
    malformed("its ", size, " bytes at ", offset, " are not within the ", bytes.size(), " of ", quote(location),
              ". That file is cut off, or belongs to another model");
  }
  return bytes.slice(offset, size);
}

Tensor TensorReader::intern(const proto::Names& strings, const Shape& shape) const {
  const TensorType type{DType::kString, shape};
  if (strings.size() != type.count()) malformed(strings.size(), " strings are stored for ", type);
  const Tensor numbers = Tensor::uninitialized(type);
  for (size_t i = 0; i < strings.size(); ++i) {
    charge_work(static_cast<double>(strings[i].size()));
    numbers.bytes.as<uint32_t>()[i] = strings_.intern(strings[i]);
  }
  return numbers;
}

}  // namespace tensorlane::onnx
