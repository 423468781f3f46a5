#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

#include "base/heap.h"

namespace tensorlane {

// A shared handle to a range of memory. Whoever allocates it fills it, and after that it does not change.
class Bytes {
 public:
  // SIMD kernels may read this far past the end of a tensor, so every allocation has as much to spare. The native build
  // has no such kernels, and spare bytes would hide faults from its sanitizer.
#ifdef __wasm__
  static constexpr size_t kSlack = 64;
#else
  static constexpr size_t kSlack = 0;
#endif
  static constexpr size_t kAlignment = kHeapAlignment;

  Bytes() = default;

  static Bytes uninitialized(size_t size);
  static Bytes zeroed(size_t size);
  static Bytes copy_of(const void* data, size_t size);
  // Takes over a block, which must have room for the slack too.
  static Bytes adopt(HeapBlock block, size_t size);
  // Wraps memory that the result does not keep alive.
  static Bytes borrowed(std::byte* data, size_t size);

  // Gives a range that shares the memory. The caller must have checked the range.
  Bytes slice(size_t offset, size_t size) const;

  std::byte* data() const { return data_.get(); }
  size_t size() const { return size_; }
  explicit operator bool() const { return data() != nullptr; }
  // How many handles keep this memory alive. It is 0 for borrowed memory.
  size_t use_count() const { return data_.use_count(); }

  template <class T>
  std::span<T> as() const {
    return {reinterpret_cast<T*>(data()), size_ / sizeof(T)};
  }
  std::string_view view() const { return {as<char>().data(), size_}; }

 private:
  friend class WeakBytes;

  Bytes(std::shared_ptr<std::byte> data, size_t size) : data_(std::move(data)), size_(size) {}

  std::shared_ptr<std::byte> data_;
  size_t size_ = 0;
};

// Remembers memory without keeping it alive.
class WeakBytes {
 public:
  WeakBytes(const Bytes& bytes = {}) : data_(bytes.data_), size_(bytes.size_) {}
  // Gives null once no Bytes holds the memory.
  Bytes lock() const { return {data_.lock(), size_}; }

 private:
  std::weak_ptr<std::byte> data_;
  size_t size_;
};

}  // namespace tensorlane
