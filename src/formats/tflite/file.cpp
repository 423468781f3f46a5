#include "formats/tflite/file.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "base/budget.h"

namespace tensorlane::tflite {
namespace {

// Buffers may follow the flatbuffer, so a file can be larger than a flatbuffer's maximum size.
size_t verifiable_size(const Bytes& bytes) { return std::min<size_t>(bytes.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1); }

// This allows enough tables for the most operators, each with its options, its tensors and their buffers.
constexpr flatbuffers::Verifier::Options kVerification{.max_tables = 32 * kMaxOperators};

}  // namespace

void charge_for_copy(size_t length) { charge_work(16 * static_cast<double>(length)); }

Ints ints_of(const flatbuffers::Vector<int32_t>* vector) {
  charge_for_copy(length_of(vector));
  return vector == nullptr ? Ints() : Ints(vector->begin(), vector->end());
}

Ints ints_of(const flatbuffers::Vector<int64_t>* vector) {
  charge_for_copy(length_of(vector));
  Ints values(length_of(vector));
  // Old converters did not align these vectors.
  if (!values.empty()) std::memcpy(values.data(), vector->Data(), values.size() * sizeof values[0]);
  return values;
}

std::string string_of(const flatbuffers::String* string) {
  charge_for_copy(length_of(string));
  return string == nullptr ? "" : string->str();
}

const void* table_or_empty(const void* table) {
  // This is a vtable without fields, and then a table that points back to it.
  alignas(4) static constexpr std::array<uint8_t, 8> kEmpty{4, 0, 4, 0, 4, 0, 0, 0};
  return table != nullptr ? table : &kEmpty[4];
}

std::string OperatorCode::name() const {
  if (builtin == fb::BuiltinOperator::CUSTOM) return quote(custom);
  const std::string known = is_circle ? cb::EnumNameBuiltinOperator(static_cast<cb::BuiltinOperator>(builtin))
                                      : fb::EnumNameBuiltinOperator(builtin);
  return known.empty() ? text("builtin operator ", static_cast<int>(builtin)) : known;
}

File::File(Bytes bytes)
    : bytes_(std::move(bytes)), is_circle_(bytes_.size() >= 8 && cb::ModelBufferHasIdentifier(bytes_.data())) {
  flatbuffers::Verifier verifier(bytes_.as<uint8_t>().data(), verifiable_size(bytes_), kVerification);
  if (!verifier.VerifyBuffer<fb::Model>(is_circle_ ? cb::ModelIdentifier() : fb::ModelIdentifier())) cut_off();
  if (is_circle_ && !cb::VerifyModelBuffer(verifier)) cut_off();
  // Circle's writers store the version 0 or 3, and its readers do not check it.
  if (!is_circle_ && model().version() != 3)
    malformed("This file has version ", model().version(), " of TFLite's schema, not 3");
  for (size_t i = 0; i < length_of(model().buffers()); ++i) buffer(i);
}

const fb::SubGraph& File::subgraph(size_t index) const {
  return entry(model().subgraphs(), static_cast<int64_t>(index), "subgraph");
}

OperatorCode File::code_of(const fb::Operator& op) const {
  const fb::OperatorCode& code = entry(model().operator_codes(), op.opcode_index(), "operator code");
  const fb::BuiltinOperator wide = code.builtin_code();
  const fb::BuiltinOperator narrow{code.deprecated_builtin_code()};
  // A writer may fill in only one of the two, and leave the other at 0.
  const bool is_own = is_circle_ && wide < fb::BuiltinOperator::PLACEHOLDER_FOR_GREATER_OP_CODES &&
                      std::min(wide, narrow) < fb::BuiltinOperator::ADD;
  return {is_own ? std::min(wide, narrow) : std::max(wide, narrow), string_of(code.custom_code()), code.version(),
          is_own};
}

Bytes File::buffer(size_t index) const {
  if (index == 0 && length_of(model().buffers()) == 0) return {};
  const fb::Buffer& buffer = entry(model().buffers(), static_cast<int64_t>(index), "buffer");
  if (length_of(buffer.data()) > 0) {
    return bytes_.slice(buffer.data()->data() - bytes_.as<uint8_t>().data(), buffer.data()->size());
  }
  return range(buffer.offset(), buffer.size());
}

std::span<const uint8_t> File::custom_options(const fb::Operator& op) const {
  if (length_of(op.custom_options()) > 0) return {op.custom_options()->data(), op.custom_options()->size()};
  return range(op.large_custom_options_offset(), op.large_custom_options_size()).as<const uint8_t>();
}

bool File::is_external(const fb::Tensor& tensor) const {
  constexpr flatbuffers::voffset_t kSlot = cb::Tensor::VT_COMPRESSION_TYPE;
  if (is_circle_) return false;
  const auto& table = reinterpret_cast<const flatbuffers::Table&>(tensor);
  const flatbuffers::Verifier verifier(bytes_.as<uint8_t>().data(), verifiable_size(bytes_));
  if (!table.VerifyField<uint32_t>(verifier, kSlot, alignof(uint32_t))) cut_off();
  return table.GetField<uint32_t>(kSlot, 0) != 0;
}

void File::cut_off() const {
  malformed("This ", is_circle_ ? "Circle" : "TFLite",
            " file is cut off or damaged: it refers to data that is not within its ", bytes_.size(),
            " bytes. Download or copy it again, as a binary file");
}

Bytes File::range(uint64_t offset, uint64_t size) const {
  if (offset <= 1) return {};
  if (offset > bytes_.size() || size > bytes_.size() - offset) cut_off();
  return bytes_.slice(offset, size);
}

}  // namespace tensorlane::tflite
