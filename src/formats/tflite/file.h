// A verified TFLite or Circle file. The verifier checks offsets only, so indices are checked here as they are followed.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "base/bytes.h"
#include "base/error.h"
#include "formats/tflite/schema.h"
#include "graph/shape.h"

namespace tensorlane::tflite {

// In a flatbuffer, an absent vector or string is an empty one.
template <class T>
size_t length_of(const flatbuffers::Vector<T>* vector) {
  return vector == nullptr ? 0 : vector->size();
}
Ints ints_of(const flatbuffers::Vector<int32_t>* vector);
Ints ints_of(const flatbuffers::Vector<int64_t>* vector);
std::string string_of(const flatbuffers::String* string);

// Any number of tables can point at one long list, so each copy of a list is charged to the budget.
void charge_for_copy(size_t length);

template <class T>
const T& entry(const flatbuffers::Vector<flatbuffers::Offset<T>>* tables, int64_t index, std::string_view what) {
  if (index < 0 || std::cmp_greater_equal(index, length_of(tables))) malformed("there is no ", what, " ", index);
  return *tables->Get(static_cast<uint32_t>(index));
}

inline bool is_list(const fb::Tensor& tensor) { return tensor.type() == fb::TensorType::VARIANT; }

const void* table_or_empty(const void* table);

// Views a table of a Circle file through that format's own schema.
template <class CircleTable, class Table>
const CircleTable& as_circle(const Table& table) {
  return reinterpret_cast<const CircleTable&>(table);
}

// An operator without options has the defaults.
template <class Options>
const Options& options_of(const fb::Operator& op) {
  const void* table = nullptr;
  if constexpr (constexpr auto kTag = fb::BuiltinOptionsTraits<Options>::enum_value; kTag != fb::BuiltinOptions::NONE) {
    if (op.builtin_options_type() == kTag) table = op.builtin_options();
  } else if constexpr (cb::BuiltinOptionsTraits<Options>::enum_value != cb::BuiltinOptions::NONE) {
    const auto& own = as_circle<cb::Operator>(op);
    if (own.builtin_options_type() == cb::BuiltinOptionsTraits<Options>::enum_value) table = own.builtin_options();
  } else if (op.builtin_options_2_type() == fb::BuiltinOptions2Traits<Options>::enum_value) {
    table = op.builtin_options_2();
  }
  return *static_cast<const Options*>(table_or_empty(table));
}

struct OperatorCode {
  fb::BuiltinOperator builtin;
  std::string custom;
  int32_t version;
  // Whether the code is one of the negative ones that Circle adds.
  bool is_circle = false;

  // The operator's name, which is safe to print.
  std::string name() const;
};

class File {
 public:
  // Throws if the bytes are not a whole TFLite or Circle flatbuffer.
  explicit File(Bytes bytes);

  bool is_circle() const { return is_circle_; }
  const fb::Model& model() const { return *fb::GetModel(bytes_.data()); }
  const fb::SubGraph& subgraph(size_t index) const;
  OperatorCode code_of(const fb::Operator& op) const;
  // Gives a buffer's data, or null if it is empty. It shares the file's memory, so it may be unaligned.
  Bytes buffer(size_t index) const;
  // Where a buffer starts in the file.
  size_t offset_of(const Bytes& buffer) const { return buffer.data() - bytes_.data(); }
  std::span<const uint8_t> custom_options(const fb::Operator& op) const;
  // Whether the tensor's data is in another file.
  bool is_external(const fb::Tensor& tensor) const;

 private:
  [[noreturn]] void cut_off() const;
  // Gives data that is stored after the flatbuffer.
  Bytes range(uint64_t offset, uint64_t size) const;

  Bytes bytes_;
  bool is_circle_;
};

}  // namespace tensorlane::tflite
