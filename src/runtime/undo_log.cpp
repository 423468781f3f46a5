#include "runtime/undo_log.h"

#include "backends/reference/movement.h"

namespace tensorlane {
namespace {

// What a patch takes besides its data.
constexpr size_t kPatchOverhead = 256;

}  // namespace

size_t UndoLog::holders_of(const Bytes& bytes) const {
  size_t count = 0;
  for (size_t i = 0; i < variables_.size(); ++i) count += is_same_memory(variables_[i].tensor.bytes, bytes) ? 1 : 0;
  return count;
}

bool UndoLog::is_full(const Bytes& bytes) const {
  const size_t index = index_of(bytes);
  return index < buffers_.size() && buffers_[index].logged_size > bytes.size() / 2;
}

void UndoLog::save(const Tensor& tensor, const Ints& position, const Shape& size) {
  if (holders_of(tensor.bytes) == 0) return;
  std::byte* const data = tensor.bytes.data();
  const Tensor saved = Tensor::uninitialized({tensor.dtype(), size});
  reference::Movement(Slice{position, Ints(size.size(), 1)}, {tensor.shape()}, saved.type)
      .run({&data, 1}, saved.bytes.data());
  const size_t index = index_of(tensor.bytes);
  if (index == buffers_.size()) buffers_.push_back({Bytes::borrowed(data, tensor.bytes.size())});
  buffers_[index].patches.push_back({tensor.type, position, saved});
  buffers_[index].logged_size += saved.bytes.size() + kPatchOverhead;
}

void UndoLog::roll_back() {
  for (; !buffers_.empty(); buffers_.pop_back()) {
    auto& [bytes, logged_size, patches] = buffers_.back();
    const size_t holders = holders_of(bytes);
    Bytes copy;
    for (size_t i = 0; i < variables_.size(); ++i) {
      Bytes& held = variables_[i].tensor.bytes;
      if (!is_same_memory(held, bytes)) continue;
      // A trial or a guard may have kept the new value, and must not see it change. The variables then get a copy.
      if (!copy && held.use_count() > holders) copy = Bytes::copy_of(held.data(), held.size());
      if (copy) held = copy;
    }
    if (copy) bytes = Bytes::borrowed(copy.data(), copy.size());
    for (; !patches.empty(); patches.pop_back()) {
      const auto& [whole, position, saved] = patches.back();
      std::byte* const data = saved.bytes.data();
      reference::Movement(saved.shape(), position, whole).run({&data, 1}, bytes.data());
    }
  }
}

size_t UndoLog::index_of(const Bytes& bytes) const {
  size_t index = 0;
  while (index < buffers_.size() && !is_same_memory(buffers_[index].bytes, bytes)) ++index;
  return index;
}

}  // namespace tensorlane
