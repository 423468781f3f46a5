// Runs a layer's tasks on the workers, each of which has scratch memory and a state of its own.
#pragma once

#include <algorithm>
#include <bit>
#include <memory>

#include "backends/cpu/layers/source.h"
#include "backends/cpu/workers.h"

namespace tensorlane::cpu {

inline constexpr size_t kCacheLine = 64;
// With this many tasks each, a thread that is held up delays the others only a little.
inline constexpr size_t kTasksPerThread = 4;

// Gives the tasks that each of some equal pieces of work should be divided into.
constexpr size_t tasks_wanted(size_t threads, size_t pieces) {
  return threads == 1 ? 1 : divide_up(kTasksPerThread * threads, pieces);
}

inline std::byte* aligned(std::byte* workspace) { return workspace + (-std::bit_cast<size_t>(workspace) % kCacheLine); }

// Calls `task(state, thread, at)` for each tile. The axes end at the first size of 0.
// A thread does neighbouring tiles in order, where it can.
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
  run_job({run, &task, slots.data(), static_cast<size_t>(std::ranges::find(sizes, 0U) - sizes.begin()), sizes, tiles},
          threads);
}

// Makes the kernel of some layers. Its workspace has each thread's scratch memory, and then the first layer's source.
template <class Work>
Kernel kernel_of(const std::shared_ptr<const Work>& work, size_t threads, const char* kind) {
  const size_t scratch = checked_product(threads, work->scratch_size());
  return {.run =
              [work, threads, scratch](const Buffers& buffers) {
                std::byte* workspace = aligned(buffers.workspace);
                work->run(buffers, source_of(work->first(), buffers.in<std::byte>(), workspace + scratch, threads),
                          workspace);
              },
          .workspace_size = scratch + source_size(work->first()) + kCacheLine,
          .kind = kind};
}

}  // namespace tensorlane::cpu
