// The part of pthreadpool's interface that XNNPACK calls, on our own workers. A pool is just a number of threads.
#include <pthreadpool.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "backends/cpu/workers.h"

namespace {

using tensorlane::cpu::Job;

// A task's arguments are its context, perhaps its thread, the start of its tile, and the tile's size along the last
// axes.
template <size_t kRank, bool kWithThread, class Task, size_t... kArgument>
void call(const Job& job, size_t thread, const Job::Sizes& at, std::index_sequence<kArgument...> /*arguments*/) {
  const auto argument = [&](size_t i) {
    if (i < kRank) return at[i];
    const size_t axis = i + kRank - sizeof...(kArgument);
    return std::min(job.tiles[axis], job.sizes[axis] - at[axis]);
  };
  if constexpr (kWithThread) {
    reinterpret_cast<Task>(job.task)(job.context, thread, argument(kArgument)...);
  } else {
    reinterpret_cast<Task>(job.task)(job.context, argument(kArgument)...);
  }
}

// The numbers are the sizes of all the axes, and then the tiles of the last ones.
template <size_t kRank, bool kWithThread = false, class Task, class... Numbers>
void parallelize(pthreadpool_t pool, Task task, void* context, Numbers... numbers) {
  const auto run = [](const Job& job, size_t thread, const Job::Sizes& at) {
    call<kRank, kWithThread, Task>(job, thread, at, std::index_sequence_for<Numbers...>());
  };
  const std::array all{numbers...};
  Job job{run, reinterpret_cast<void*>(task), context, kRank, {}, {1, 1, 1, 1, 1, 1}};
  std::copy_n(all.begin(), kRank, job.sizes.begin());
  std::copy_backward(all.begin() + kRank, all.end(), job.tiles.begin() + kRank);
  run_job(job, pthreadpool_get_threads_count(pool));
}

}  // namespace

pthreadpool_t pthreadpool_create(size_t threads_count) {
  tensorlane::cpu::reserve_threads(threads_count);
  return std::bit_cast<pthreadpool_t>(threads_count - 1);
}

size_t pthreadpool_get_threads_count(pthreadpool_t threadpool) { return std::bit_cast<size_t>(threadpool) + 1; }

void pthreadpool_parallelize_1d(pthreadpool_t threadpool, pthreadpool_task_1d_t function, void* context, size_t range,
                                uint32_t /*flags*/) {
  parallelize<1>(threadpool, function, context, range);
}

void pthreadpool_parallelize_1d_with_thread(pthreadpool_t threadpool, pthreadpool_task_1d_with_thread_t function,
                                            void* context, size_t range, uint32_t /*flags*/) {
  parallelize<1, true>(threadpool, function, context, range);
}

void pthreadpool_parallelize_1d_tile_1d(pthreadpool_t threadpool, pthreadpool_task_1d_tile_1d_t function, void* context,
                                        size_t range, size_t tile, uint32_t /*flags*/) {
  parallelize<1>(threadpool, function, context, range, tile);
}

void pthreadpool_parallelize_2d(pthreadpool_t threadpool, pthreadpool_task_2d_t function, void* context, size_t range_i,
                                size_t range_j, uint32_t /*flags*/) {
  parallelize<2>(threadpool, function, context, range_i, range_j);
}

void pthreadpool_parallelize_2d_with_thread(pthreadpool_t threadpool, pthreadpool_task_2d_with_thread_t function,
                                            void* context, size_t range_i, size_t range_j, uint32_t /*flags*/) {
  parallelize<2, true>(threadpool, function, context, range_i, range_j);
}

void pthreadpool_parallelize_2d_tile_1d(pthreadpool_t threadpool, pthreadpool_task_2d_tile_1d_t function, void* context,
                                        size_t range_i, size_t range_j, size_t tile_j, uint32_t /*flags*/) {
  parallelize<2>(threadpool, function, context, range_i, range_j, tile_j);
}

void pthreadpool_parallelize_2d_tile_2d(pthreadpool_t threadpool, pthreadpool_task_2d_tile_2d_t function, void* context,
                                        size_t range_i, size_t range_j, size_t tile_i, size_t tile_j,
                                        uint32_t /*flags*/) {
  parallelize<2>(threadpool, function, context, range_i, range_j, tile_i, tile_j);
}

void pthreadpool_parallelize_3d(pthreadpool_t threadpool, pthreadpool_task_3d_t function, void* context, size_t range_i,
                                size_t range_j, size_t range_k, uint32_t /*flags*/) {
  parallelize<3>(threadpool, function, context, range_i, range_j, range_k);
}

void pthreadpool_parallelize_3d_tile_1d(pthreadpool_t threadpool, pthreadpool_task_3d_tile_1d_t function, void* context,
                                        size_t range_i, size_t range_j, size_t range_k, size_t tile_k,
                                        uint32_t /*flags*/) {
  parallelize<3>(threadpool, function, context, range_i, range_j, range_k, tile_k);
}

void pthreadpool_parallelize_3d_tile_1d_with_thread(pthreadpool_t threadpool,
                                                    pthreadpool_task_3d_tile_1d_with_thread_t function, void* context,
                                                    size_t range_i, size_t range_j, size_t range_k, size_t tile_k,
                                                    uint32_t /*flags*/) {
  parallelize<3, true>(threadpool, function, context, range_i, range_j, range_k, tile_k);
}

void pthreadpool_parallelize_3d_tile_2d(pthreadpool_t threadpool, pthreadpool_task_3d_tile_2d_t function, void* context,
                                        size_t range_i, size_t range_j, size_t range_k, size_t tile_j, size_t tile_k,
                                        uint32_t /*flags*/) {
  parallelize<3>(threadpool, function, context, range_i, range_j, range_k, tile_j, tile_k);
}

void pthreadpool_parallelize_4d(pthreadpool_t threadpool, pthreadpool_task_4d_t function, void* context, size_t range_i,
                                size_t range_j, size_t range_k, size_t range_l, uint32_t /*flags*/) {
  parallelize<4>(threadpool, function, context, range_i, range_j, range_k, range_l);
}

void pthreadpool_parallelize_4d_tile_2d(pthreadpool_t threadpool, pthreadpool_task_4d_tile_2d_t function, void* context,
                                        size_t range_i, size_t range_j, size_t range_k, size_t range_l, size_t tile_k,
                                        size_t tile_l, uint32_t /*flags*/) {
  parallelize<4>(threadpool, function, context, range_i, range_j, range_k, range_l, tile_k, tile_l);
}

void pthreadpool_parallelize_5d(pthreadpool_t threadpool, pthreadpool_task_5d_t function, void* context, size_t range_i,
                                size_t range_j, size_t range_k, size_t range_l, size_t range_m, uint32_t /*flags*/) {
  parallelize<5>(threadpool, function, context, range_i, range_j, range_k, range_l, range_m);
}

void pthreadpool_parallelize_5d_tile_2d(pthreadpool_t threadpool, pthreadpool_task_5d_tile_2d_t function, void* context,
                                        size_t range_i, size_t range_j, size_t range_k, size_t range_l, size_t range_m,
                                        size_t tile_l, size_t tile_m, uint32_t /*flags*/) {
  parallelize<5>(threadpool, function, context, range_i, range_j, range_k, range_l, range_m, tile_l, tile_m);
}

void pthreadpool_parallelize_6d_tile_2d(pthreadpool_t threadpool, pthreadpool_task_6d_tile_2d_t function, void* context,
                                        size_t range_i, size_t range_j, size_t range_k, size_t range_l, size_t range_m,
                                        size_t range_n, size_t tile_m, size_t tile_n, uint32_t /*flags*/) {
  parallelize<6>(threadpool, function, context, range_i, range_j, range_k, range_l, range_m, range_n, tile_m, tile_n);
}
