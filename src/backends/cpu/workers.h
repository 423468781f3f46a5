// The threads that all models share. A job never waits for a worker that has not started on it, so a machine that is
// busy with other work slows a model down to the speed of one thread, and no further.
#pragma once

#include <array>
#include <cstddef>

namespace tensorlane::cpu {

inline constexpr size_t kMaxThreads = 64;

// Work that is cut into tiles along up to six axes.
struct Job {
  using Sizes = std::array<size_t, 6>;

  // Computes the tile that starts at `at`. `thread` is less than the number of threads that the job was given.
  void (*run)(const Job& job, size_t thread, const Sizes& at);
  void* task;
  void* context;
  size_t rank;
  Sizes sizes;
  Sizes tiles;
};

// Starts workers until there are `threads`, counting the caller. In wasm, a Worker must already be loaded for each new
// one.
void reserve_threads(size_t threads);

// Runs a job, and returns when every tile is done. Only one thread may call this.
void run_job(const Job& job, size_t threads);

}  // namespace tensorlane::cpu
