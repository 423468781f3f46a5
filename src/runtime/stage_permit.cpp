#include "runtime/stage_permit.h"

#include "backends/reference/movement.h"

namespace tensorlane {

bool StagePermit::covers(const Tensor& input) {
  const Bytes& bytes = input.bytes;
  // A session finds out from a variable's address whether it has new strings to keep.
  if (input.dtype() == DType::kString) return false;
  if (bytes.size() != input.type.byte_size() || (log_ != nullptr && log_->is_full(bytes))) return false;
  size_t handles = 1 + (log_ != nullptr ? log_->holders_of(bytes) : 0);
  const auto count = [&](const Cell& cell) { handles += is_same_memory(cell.tensor.bytes, bytes) ? 1 : 0; };
  for (const Target& target : stage_.targets) count(frame_[target.location]);
  for (const Slot slot : stage_.last_reads) count(frame_.slots[slot]);
  return bytes.use_count() == handles;
}

void StagePermit::before_update(const Tensor& target, const Shape& update, const Tensor& starts) {
  if (log_ != nullptr) log_->save(target, reference::update_position(target.shape(), update, starts), update);
}

}  // namespace tensorlane
