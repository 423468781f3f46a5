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
constexpr int64_t kEndSize = 22;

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

 private:
  uint32_t number(int64_t at, size_t length) const {
    uint32_t value = 0;
    std::memcpy(&value, part(at, static_cast<int64_t>(length)).data(), length);
    return value;
  }

  std::string_view bytes_;
};

// The last record, which a comment may follow.
std::optional<int64_t> find_end(const Reader& file) {
  for (int64_t at = file.size() - kEndSize; at >= 0 && at >= file.size() - kEndSize - UINT16_MAX; --at) {
    if (file.has(at, kEnd) && at + kEndSize + file.two(at + 20) <= file.size() &&
        file.has(at - file.four(at + 12), kEntry))
      return at;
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

PackedFile read_entry(const Reader& file, int64_t at, int64_t base) {
  const std::string_view name = file.part(at + 46, file.two(at + 28));
  const int64_t method = file.two(at + 10);
  const int64_t packed_size = file.four(at + 20);
  const int64_t size = file.four(at + 24);
  const int64_t header = base + file.four(at + 42);
  const bool is_sound = method == kDeflated || (method == kStored && packed_size == size);
  if (!file.has(at, kEntry) || !file.has(header, kFile) || !is_sound) damaged(quote(name), " cannot be read");
  return {name, file.part(header + 30 + file.two(header + 26) + file.two(header + 28), packed_size),
          method == kDeflated, static_cast<uint32_t>(size), static_cast<uint32_t>(file.four(at + 16))};
}

}  // namespace

std::vector<PackedFile> list_archive(std::string_view model, bool is_expected) {
  const Reader file(model);
  const std::optional<int64_t> end = find_end(file);
  if (!end) {
    if (is_expected && has_start(model)) damaged("the file is cut off. Download or copy it again");
    return {};
  }
  const int64_t first = *end - file.four(*end + 12);
  // Offsets count from the start of the model or from that of the archive, according to the tool.
  const int64_t base = first - file.four(*end + 16);
  std::vector<PackedFile> files;
  uint64_t total = 0;
  for (int64_t at = first; at < *end; at += 46 + file.two(at + 28) + file.two(at + 30) + file.two(at + 32)) {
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
