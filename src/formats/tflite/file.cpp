#include "formats/tflite/file.h"

#include <algorithm>
#include <array>
#include <utility>

namespace tensorlane::tflite {
namespace {

[[noreturn]] void cut_off(size_t size) {
  invalid("This TFLite file is cut off or damaged: it refers to data that is not within its ", size,
          " bytes. Download or copy it again, as a binary file");
}

}  // namespace

const void* table_or_empty(const void* table) {
  // A vtable without fields, then a table that points back to it.
  alignas(4) static constexpr std::array<uint8_t, 8> kEmpty{4, 0, 4, 0, 4, 0, 0, 0};
  return table != nullptr ? table : &kEmpty[4];
}

std::string OperatorCode::name() const {
  if (builtin == fb::BuiltinOperator::CUSTOM) return quote(custom);
  const std::string known = fb::EnumNameBuiltinOperator(builtin);
  return known.empty() ? text("builtin operator ", static_cast<int>(builtin)) : known;
}

File::File(Bytes bytes) : bytes_(std::move(bytes)) {
  // Buffers may follow the flatbuffer, beyond the size that one can have.
  const size_t size = std::min<size_t>(bytes_.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1);
  flatbuffers::Verifier verifier(bytes_.as<uint8_t>().data(), size);
  if (!fb::VerifyModelBuffer(verifier)) cut_off(bytes_.size());
  if (model().version() != 3) invalid("This file has version ", model().version(), " of TFLite's schema, not 3");
  for (size_t i = 0; i < length_of(model().buffers()); ++i) buffer(i);
}

const fb::SubGraph& File::subgraph(size_t index) const {
  return entry(model().subgraphs(), static_cast<int64_t>(index), "subgraph");
}

OperatorCode File::code_of(const fb::Operator& op) const {
  const fb::OperatorCode& code = entry(model().operator_codes(), op.opcode_index(), "operator code");
  return {std::max(code.builtin_code(), fb::BuiltinOperator{code.deprecated_builtin_code()}),
          string_of(code.custom_code()), code.version()};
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

Bytes File::range(uint64_t offset, uint64_t size) const {
  if (offset <= 1) return {};
  if (offset > bytes_.size() || size > bytes_.size() - offset) cut_off(bytes_.size());
  return bytes_.slice(offset, size);
}

}  // namespace tensorlane::tflite
