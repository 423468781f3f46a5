#include "formats/tflite/archive.h"

#include <algorithm>
#include <cstring>
#include <optional>

#include "base/error.h"
#include "base/limits.h"

namespace tensorlane::tflite {
namespace {

// The first four bytes of each kind of record.
constexpr std::string_view kFile = "PK\3\4";
constexpr std::string_view kEntry = "PK\1\2";
constexpr std::string_view kEnd = "PK\5\6";
constexpr std::string_view kEnd64 = "PK\6\6";
constexpr std::string_view kLocator64 = "PK\6\7";
constexpr int64_t kEndSize = 22;
constexpr int64_t kEnd64Size = 56;
constexpr int64_t kLocator64Size = 20;

// The tag of the extra field in which ZIP64 keeps an entry's sizes and offset.
constexpr int64_t kExtra64 = 1;

constexpr int64_t kStored = 0;
constexpr int64_t kDeflated = 8;

template <class... Parts>
[[noreturn]] void damaged(const Parts&... problem) {
  invalid("The files that are packed with this model are damaged: ", problem...);
}

// Offsets are signed and wide, so that no sum of the file's numbers wraps.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : bytes_(bytes) {}

  int64_t size() const { return static_cast<int64_t>(bytes_.size()); }
  bool has(int64_t at, std::string_view mark) const {
    return at >= 0 && at <= size() && bytes_.substr(at).starts_with(mark);
  }
  std::string_view part(int64_t at, int64_t length) const {
    if (at < 0 || at + length > size()) damaged("their list refers to data that is not within the file");
    return bytes_.substr(at, length);
  }
  int64_t two(int64_t at) const { return number(at, 2); }
  int64_t four(int64_t at) const { return number(at, 4); }
  // A number that needs its high half is beyond any model's size, and so is the one that stands in for it.
  int64_t eight(int64_t at) const { return four(at + 4) == 0 ? four(at) : UINT32_MAX; }

 private:
  uint32_t number(int64_t at, size_t length) const {
    uint32_t value = 0;
    std::memcpy(&value, part(at, static_cast<int64_t>(length)).data(), length);
    return value;
  }

  std::string_view bytes_;
};

// The list of the entries.
struct Directory {
  int64_t end;
  int64_t size;
  // Where the archive says that it starts.
  int64_t offset;
};

// The record ends at its locator, whose offset is of no use while it is unknown where offsets count from.
Directory read_end_64(const Reader& file, int64_t locator) {
  for (int64_t at = locator - kEnd64Size; at >= 0; --at) {
    if (file.has(at, kEnd64) && at + 12 + file.eight(at + 4) == locator)
      return {at, file.eight(at + 40), file.eight(at + 48)};
  }
  damaged("their ZIP64 end record is missing");
}

// Starts from the last record, which a comment may follow.
std::optional<Directory> find_directory(const Reader& file) {
  for (int64_t at = file.size() - kEndSize; at >= 0 && at >= file.size() - kEndSize - UINT16_MAX; --at) {
    if (!file.has(at, kEnd) || at + kEndSize + file.two(at + 20) > file.size()) continue;
    if (file.has(at - kLocator64Size, kLocator64)) return read_end_64(file, at - kLocator64Size);
    if (file.has(at - file.four(at + 12), kEntry)) return Directory{at, file.four(at + 12), file.four(at + 16)};
  }
  return std::nullopt;
}

// A file's header, with a version that a model's weights are unlikely to spell.
bool has_start(std::string_view model) {
  for (size_t at = 0; (at = model.find(kFile, at)) != std::string_view::npos && at + 6 <= model.size(); ++at) {
    const int64_t version = Reader(model).two(static_cast<int64_t>(at) + 4);
    if (version == 10 || version == 20 || version == 45) return true;
  }
  return false;
}

// The body of the entry's ZIP64 field, or nothing.
std::string_view extra_64(const Reader& file, int64_t entry) {
  const Reader fields(file.part(entry + 46 + file.two(entry + 28), file.two(entry + 30)));
  for (int64_t at = 0; at + 4 <= fields.size(); at += 4 + fields.two(at + 2)) {
    if (fields.two(at) == kExtra64) return fields.part(at + 4, fields.two(at + 2));
  }
  return {};
}

PackedFile read_entry(const Reader& file, int64_t at, int64_t base) {
  const std::string_view name = file.part(at + 46, file.two(at + 28));
  const int64_t method = file.two(at + 10);
  // The ZIP64 field has only the numbers whose own places are all ones, in the order in which they are read here.
  int64_t taken = 0;
  const auto wide = [&](int64_t place) {
    return file.four(place) != UINT32_MAX ? file.four(place) : Reader(extra_64(file, at)).eight(8 * taken++);
  };
  const int64_t size = wide(at + 24);
  const int64_t packed_size = wide(at + 20);
  const int64_t header = base + wide(at + 42);
  const bool is_sound = method == kDeflated || (method == kStored && packed_size == size);
  if (!file.has(at, kEntry) || !file.has(header, kFile) || !is_sound) damaged(quote(name), " cannot be read");
  return {name, file.part(header + 30 + file.two(header + 26) + file.two(header + 28), packed_size),
          method == kDeflated, static_cast<uint32_t>(size), static_cast<uint32_t>(file.four(at + 16))};
}

}  // namespace

std::vector<PackedFile> list_archive(std::string_view model, bool is_expected) {
  const Reader file(model);
  const std::optional<Directory> directory = find_directory(file);
  if (!directory) {
    if (is_expected && has_start(model)) damaged("the file is cut off. Download or copy it again");
    return {};
  }
  const auto [end, size, offset] = *directory;
  const int64_t first = end - size;
  // Offsets count from the start of the model or from that of the archive, according to the tool.
  const int64_t base = first - offset;
  std::vector<PackedFile> files;
  uint64_t total = 0;
  for (int64_t at = first; at < end; at += 46 + file.two(at + 28) + file.two(at + 30) + file.two(at + 32)) {
    const PackedFile entry = read_entry(file, at, base);
    // Entries may share their packed bytes, which take time even if they unpack to nothing.
    total += std::max<uint64_t>(entry.size, entry.packed.size());
    if (!entry.name.ends_with('/')) files.push_back(entry);
    if (total > kMaxUnpackedBytes || files.size() > kMaxPackedFiles) {
      fail(ErrorCode::kLimitExceeded, "The files that are packed with this model are over the limit of ",
           kMaxUnpackedBytes >> 20, " MiB, or of ", kMaxPackedFiles, " files");
    }
  }
  return files;
}

}  // namespace tensorlane::tflite
