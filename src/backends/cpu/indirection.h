// XNNPACK's pools and resizes keep an indirection buffer: a table with a pointer for each tap of each
// pixel. It is worth keeping between runs, but it grows with the image, so all models share one budget for them.
#pragma once

#include <xnnpack.h>

#include <cstddef>

namespace tensorlane::cpu {

// The allocator to initialize XNNPACK with. It measures the buffers.
const xnn_allocator& measuring_allocator();

// An operator that may hold an indirection buffer.
class IndirectionOwner {
 public:
  IndirectionOwner() = default;
  IndirectionOwner(const IndirectionOwner&) = delete;
  IndirectionOwner& operator=(const IndirectionOwner&) = delete;
  virtual ~IndirectionOwner() { leave_ledger(); }

  // If the buffers are over their budget, releases them all. Those that are still needed are built again.
  static void trim();

 protected:
  // Call these before and after the operator is reshaped.
  static void begin_measuring();
  void end_measuring();

 private:
  virtual void release_indirection() = 0;
  void leave_ledger();

  size_t size_ = 0;
};

}  // namespace tensorlane::cpu
