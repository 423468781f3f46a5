// Runs a layer's tasks on the workers, each of which has scratch memory and a state of its own.
#pragma once

#include <bit>
#include <memory>

#include "backends/cpu/kernel.h"
#include "backends/cpu/workers.h"

namespace tensorlane::cpu {

inline constexpr size_t kCacheLine = 64;
// With this many tasks each, a thread that is held up delays the others only a little.
inline constexpr size_t kTasksPerThread = 4;

inline std::byte* aligned(std::byte* workspace) { return workspace + (-std::bit_cast<size_t>(workspace) % kCacheLine); }

// Calls `task(state, thread, at)` for each tile of three axes. A thread does neighbouring tiles in order, where it can.
template <class State, class Task>
void run_tasks(const Job::Sizes& sizes, const Job::Sizes& tiles, size_t threads, Task task) {
  union alignas(kCacheLine) Slot {
    Slot() {}
    State state;
  };
  std::array<Slot, kMaxThreads> slots;
  for (size_t i = 0; i < threads; ++i) slots[i].state = {};
  const auto run = [](const Job& job, size_t thread, const Job::Sizes& at) {
    (*static_cast<Task*>(job.task))(static_cast<Slot*>(job.context)[thread].state, thread, at);
  };
  run_job({run, &task, slots.data(), 3, sizes, tiles}, threads);
}

template <class Work>
Kernel kernel_of(const std::shared_ptr<const Work>& work, size_t threads) {
  const size_t scratch =
      TensorType{DType::kUint8, {static_cast<int64_t>(threads), static_cast<int64_t>(work->scratch_size())}}
          .byte_size();
  return {.run = [work](const Buffers& buffers) { work->run(buffers); }, .workspace_size = scratch + kCacheLine};
}

}  // namespace tensorlane::cpu
