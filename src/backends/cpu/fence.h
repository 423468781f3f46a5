// To AddressSanitizer the arena is one allocation. In the sanitized build, this shows it each tensor's bounds.
#pragma once

#include <span>

#include "backends/cpu/memory_plan.h"

#ifdef TENSORLANE_FENCES
#include <sanitizer/asan_interface.h>
#endif

namespace tensorlane::cpu {

// While it lives, a step may touch only its workspace, its outputs, and its inputs with their slack.
class Fence {
 public:
#ifdef TENSORLANE_FENCES
  Fence(const Bytes& arena, const Step& step, std::span<std::byte* const> operands)
      : arena_(arena), node_(*step.node), outputs_(operands.last(node_.outputs.size())) {
    __asan_poison_memory_region(arena.data(), arena.size() + Bytes::kSlack);
    if (step.kernel.workspace_size > 0)
      __asan_unpoison_memory_region(arena.data() + step.workspace_offset, step.kernel.workspace_size + Bytes::kSlack);
    for (size_t i = 0; i < outputs_.size(); ++i) {
      __asan_poison_memory_region(outputs_[i], size_of(i) + Bytes::kSlack);
      __asan_unpoison_memory_region(outputs_[i], size_of(i));
    }
    for (size_t i = 0; i < node_.inputs.size(); ++i) {
      if (operands[i] >= arena.data() && operands[i] < arena.data() + arena.size())
        __asan_unpoison_memory_region(operands[i], node_.inputs[i].type().byte_size() + Bytes::kSlack);
    }
  }
  Fence(const Fence&) = delete;
  Fence& operator=(const Fence&) = delete;

  ~Fence() {
    __asan_unpoison_memory_region(arena_.data(), arena_.size() + Bytes::kSlack);
    for (size_t i = 0; i < outputs_.size(); ++i) __asan_unpoison_memory_region(outputs_[i], size_of(i) + Bytes::kSlack);
  }

 private:
  size_t size_of(size_t output) const { return node_.outputs[output].type().byte_size(); }

  const Bytes& arena_;
  const Node& node_;
  std::span<std::byte* const> outputs_;
#else
  Fence(const Bytes& /*arena*/, const Step& /*step*/, std::span<std::byte* const> /*operands*/) {}
#endif
};

}  // namespace tensorlane::cpu
