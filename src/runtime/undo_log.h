#pragma once

#include <vector>

#include "runtime/frame.h"

namespace tensorlane {

// What a run has overwritten in the memory of a session's variables, so that the run can be taken back.
class UndoLog {
 public:
  // These are the variables as they were before the run. They keep the logged memory alive, and must outlive the log.
  explicit UndoLog(Variables& variables) : variables_(variables) {}

  // How many of those variables hold this memory.
  size_t holders_of(const Bytes& bytes) const;
  // Whether so much of this memory has been logged that a copy of it would be cheaper than going on.
  bool is_full(const Bytes& bytes) const;
  // Saves a box of the tensor, if a variable holds it.
  void save(const Tensor& tensor, const Ints& position, const Shape& size);

  // Restores what was saved. If it throws for want of memory, it can be called again.
  void roll_back();
  void clear() { buffers_.clear(); }

 private:
  struct Patch {
    TensorType whole;
    Ints position;
    Tensor saved;
  };

  struct Buffer {
    // It is borrowed, so that the log does not count as a holder.
    Bytes bytes;
    size_t logged_size = 0;
    std::vector<Patch> patches{};
  };

  // The number of buffers, if this one has no patches.
  size_t index_of(const Bytes& bytes) const;

  Variables& variables_;
  std::vector<Buffer> buffers_;
};

inline bool is_same_memory(const Bytes& a, const Bytes& b) { return a.data() == b.data() && a.size() == b.size(); }

}  // namespace tensorlane
