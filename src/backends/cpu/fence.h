// To AddressSanitizer the arena is one allocation. In the sanitized build, this shows it each tensor's bounds.
#pragma once

#include <cstdlib>
#include <span>
#include <string>

#include "backends/cpu/memory_plan.h"

#ifdef TENSORLANE_FENCES
#include <sanitizer/asan_interface.h>
#endif

namespace tensorlane::cpu {

// While a fence lives, a step may touch only its workspace and its operands, and read the slack after them.
class Fence {
 public:
#ifdef TENSORLANE_FENCES
  Fence(const Bytes& arena, const Step& step, const std::byte* workspace, std::span<std::byte* const> operands)
      : arena_(arena), node_(*step.node), outputs_(operands.last(node_.outputs.size())) {
    const auto open = [&](const std::byte* data, size_t size) {
      if (size > 0 && data >= arena.data() && data < arena.data() + arena.size())
        __asan_unpoison_memory_region(data, size + Bytes::kSlack);
    };
    slack_ = read_slack();
    __asan_poison_memory_region(arena.data(), arena.size() + Bytes::kSlack);
    open(workspace, step.kernel.workspace_size);
    for (size_t i = 0; i < node_.inputs.size(); ++i) open(operands[i], node_.inputs[i].type().byte_size());
    for (size_t i = 0; i < outputs_.size(); ++i) open(outputs_[i], node_.outputs[i].type().byte_size());
  }
  Fence(const Fence&) = delete;
  Fence& operator=(const Fence&) = delete;

  ~Fence() {
    __asan_unpoison_memory_region(arena_.data(), arena_.size() + Bytes::kSlack);
    if (read_slack() != slack_) std::abort();
  }

 private:
  // XNNPACK reads some outputs again, and past their ends. Only a write there is a fault.
  std::string read_slack() const {
    std::string slack;
    for (size_t i = 0; i < outputs_.size(); ++i) {
      const size_t size = node_.outputs[i].type().byte_size();
      if (size > 0) slack.append(reinterpret_cast<const char*>(outputs_[i] + size), Bytes::kSlack);
    }
    return slack;
  }

  const Bytes& arena_;
  const Node& node_;
  std::span<std::byte* const> outputs_;
  std::string slack_;
#else
  Fence(const Bytes& /*arena*/, const Step& /*step*/, const std::byte* /*workspace*/,
        std::span<std::byte* const> /*operands*/) {}
#endif
};

}  // namespace tensorlane::cpu
