#include "base/protobuf.h"

#include "base/budget.h"
#include "base/error.h"

namespace tensorlane {
namespace {

using Wire = protozero::pbf_wire_type;

// A field of two bytes can become a structure of a few hundred, so this also bounds the memory that a file can ask for.
constexpr double kStepsPerField = 512;

[[noreturn]] void damaged() {
  malformed("The file is cut off or damaged: a Protocol Buffers message in it is not whole");
}

}  // namespace

uint32_t Fields::next() {
  charge_work(kStepsPerField);
  try {
    if (!reader_.next()) return 0;
    const uint32_t field = reader_.tag();
    wire_ = reader_.wire_type();
    if (wire_ == Wire::varint) {
      number_ = reader_.get_int64();
    } else if (has_length()) {
      const protozero::data_view view = reader_.get_view();
      bytes_ = {view.data(), view.size()};
    } else {
      const protozero::data_view rest = reader_.data();
      reader_.skip();
      bytes_ = {rest.data(), rest.size() - reader_.length()};
    }
    return field;
  } catch (const protozero::exception&) {
    damaged();
  }
}

int64_t Fields::integer() const {
  if (wire_ != Wire::varint) damaged();
  return number_;
}

std::string_view Fields::bytes() const {
  if (!has_length()) damaged();
  return bytes_;
}

void Fields::append_integers(std::vector<int64_t>& list) const {
  if (!has_length()) return list.push_back(integer());
  charge_work(8 * static_cast<double>(bytes_.size()));
  try {
    const char* const end = bytes_.data() + bytes_.size();
    for (const char* at = bytes_.data(); at != end;)
      list.push_back(static_cast<int64_t>(protozero::decode_varint(&at, end)));
  } catch (const protozero::exception&) {
    damaged();
  }
}

std::string_view Fields::fixed(size_t size) const {
  if (wire_ == Wire::varint || (has_length() ? bytes_.size() % size != 0 : bytes_.size() != size)) damaged();
  return bytes_;
}

}  // namespace tensorlane
