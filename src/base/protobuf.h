// Reads the fields of one Protocol Buffers message.
#pragma once

#include <cstdint>
#include <protozero/pbf_reader.hpp>
#include <string_view>
#include <vector>

namespace tensorlane {

// Every method throws `malformed` if the message is cut off, or if a field has another wire type than is asked for.
class Fields {
 public:
  explicit Fields(std::string_view message) : reader_(message.data(), message.size()) {}

  // Moves to the next field, and returns its number, or 0 after the last.
  uint32_t next();
  bool has_length() const { return wire_ == protozero::pbf_wire_type::length_delimited; }

  int64_t integer() const;
  // The content of a string or of a nested message.
  std::string_view bytes() const;
  // These read an item of a repeated field, or all the items that are packed into it.
  void append_integers(std::vector<int64_t>& list) const;
  // Each item has `size` bytes, and they are given as they are stored.
  std::string_view fixed(size_t size) const;

 private:
  protozero::pbf_reader reader_;
  protozero::pbf_wire_type wire_ = protozero::pbf_wire_type::unknown;
  int64_t number_ = 0;
  std::string_view bytes_;
};

}  // namespace tensorlane
