#include "formats/external_files.h"

#include <cmath>

#include "base/error.h"
#include "base/heap.h"

#ifdef __wasm__
#include <malloc.h>
#endif

namespace tensorlane {
namespace {

constexpr double kMebibyte = 1 << 20;
// A model also needs room for the weights that it packs, and for its runs.
constexpr double kSpareShare = 1. / 32;

double unused_addresses() {
#ifdef __wasm__
  return 0x1p32 - static_cast<double>(mallinfo().uordblks);
#else
  return 0x1p32;
#endif
}

// Gives how much of the sizes can be allocated together. A device may give less memory than wasm can address, and what
// is free may be in pieces. Nothing is written, so this takes no pages.
double room_for(const std::vector<double>& sizes) {
  std::vector<HeapBlock> blocks(sizes.size());
  double room = 0;
  for (size_t i = 0; i < sizes.size(); ++i) {
    double size = sizes[i];
    blocks[i] = try_allocate(static_cast<size_t>(size));
    while (!blocks[i] && size > kMebibyte) blocks[i] = try_allocate(static_cast<size_t>(size *= 0.875));
    if (blocks[i]) room += size;
  }
  return room;
}

void require_room(const std::vector<ExternalFile>& files) {
  std::vector<double> sizes(files.size() + 1);
  double need = 0;
  for (size_t i = 0; i < files.size(); ++i) need += sizes[i] = files[i].size;
  sizes.back() = std::floor(need * kSpareShare);
  need += sizes.back();
  double room = unused_addresses();
  if (need <= room) room = room_for(sizes);
  if (need <= room) return;
  fail(ErrorCode::kOutOfMemory, "The model needs ", static_cast<int64_t>(std::ceil(need / kMebibyte)),
       " MiB for its external data, and WebAssembly's memory has room for ", static_cast<int64_t>(room / kMebibyte),
       " MiB");
}

}  // namespace

std::vector<std::string> ExternalFiles::list(const Bytes& model) {
  *this = {};
  const Format& format = format_of(model);
  if (format.external_files == nullptr) return {};
  std::vector<ExternalFile> files = format.external_files(model);
  if (files.size() > kMostFiles)
    fail(ErrorCode::kLimitExceeded, "The model is over the limit of ", kMostFiles, " files of external data");
  std::vector<std::string> names;
  for (const ExternalFile& file : files) {
    if (names.emplace_back(file.name).size() > kLongestName)
      fail(ErrorCode::kLimitExceeded, "The name of a file of external data is over the limit of ", kLongestName,
           " bytes");
  }
  if (!files.empty()) require_room(files);
  files_ = std::move(files);
  return names;
}

std::optional<size_t> ExternalFiles::next_size() const {
  if (data_.size() >= files_.size()) return std::nullopt;
  return static_cast<size_t>(files_[data_.size()].size);
}

}  // namespace tensorlane
