#include "backends/cpu/workers.h"

#include <pthread.h>

#include <atomic>
#include <bit>
#include <cstdint>

#include "base/bytes.h"
#include "base/error.h"

namespace tensorlane::cpu {
namespace {

// About a tenth of a millisecond: longer than most gaps between the operators of one run.
constexpr int kSpins = 200'000;
constexpr uint32_t kOpen = 1U << 31;
// More than a thread's stack and records take.
constexpr size_t kThreadSize = 256 << 10;

// A thread's part of the tiles. It works from the first up, and others take from the last down.
struct alignas(64) Share {
  bool claim() { return left.load(std::memory_order_relaxed) > 0 && left.fetch_sub(1, std::memory_order_relaxed) > 0; }

  size_t first = 0;
  std::atomic<size_t> end;
  std::atomic<ptrdiff_t> left;
};

struct Crew {
  // Counts the jobs. Workers that have spun for long enough sleep on it.
  alignas(64) std::atomic<int32_t> jobs;
  std::atomic<int32_t> sleepers;
  // kOpen while workers may join, plus the number of those at work.
  alignas(64) std::atomic<uint32_t> gate;
  const Job* job = nullptr;
  size_t threads = 0;
  size_t started = 1;
  std::array<Share, kMaxThreads> shares{};
};

Crew& crew() {
  static constinit Crew instance{};
  return instance;
}

size_t tiles_along(const Job& job, size_t axis) { return (job.sizes[axis] + job.tiles[axis] - 1) / job.tiles[axis]; }

Job::Sizes position_of(const Job& job, size_t tile) {
  Job::Sizes at{};
  for (size_t axis = job.rank; axis-- > 0 && tile > 0;) {
    at[axis] = tile % tiles_along(job, axis) * job.tiles[axis];
    tile /= tiles_along(job, axis);
  }
  return at;
}

void advance(const Job& job, Job::Sizes& at) {
  for (size_t axis = job.rank; axis-- > 0;) {
    at[axis] += job.tiles[axis];
    if (at[axis] < job.sizes[axis]) return;
    at[axis] = 0;
  }
}

void work(size_t thread) {
  Crew& c = crew();
  const Job& job = *c.job;
  Share& own = c.shares[thread];
  for (Job::Sizes at = position_of(job, own.first); own.claim(); advance(job, at)) job.run(job, thread, at);
  for (size_t i = 1; i < c.threads; ++i) {
    Share& other = c.shares[(thread + i) % c.threads];
    while (other.claim()) job.run(job, thread, position_of(job, --other.end));
  }
}

int32_t* address_of(std::atomic<int32_t>& word) { return reinterpret_cast<int32_t*>(&word); }

void* serve(void* number) {
  const auto thread = std::bit_cast<size_t>(number);
  Crew& c = crew();
  for (int spins = 0;;) {
    const int32_t seen = c.jobs;
    uint32_t gate = c.gate;
    while ((gate & kOpen) != 0 && !c.gate.compare_exchange_weak(gate, gate + 1)) {
    }
    if ((gate & kOpen) != 0) {
      spins = thread < c.threads ? kSpins : 0;
      if (thread < c.threads) work(thread);
      --c.gate;
    }
    while (spins > 0 && c.jobs.load(std::memory_order_relaxed) == seen) --spins;
    if (spins > 0) continue;
    ++c.sleepers;
    __builtin_wasm_memory_atomic_wait32(address_of(c.jobs), seen, -1);
    --c.sleepers;
  }
}

}  // namespace

// Workers are never stopped: on a page's main thread, that would wait for threads which need the event loop.
void reserve_threads(size_t threads) {
  for (size_t& started = crew().started; started < threads; ++started) {
    // Emscripten does not check that it got the thread's memory, and would use address 0. This throws instead.
    Bytes::uninitialized(kThreadSize);
    pthread_t thread{};
    if (started == kMaxThreads || pthread_create(&thread, nullptr, serve, std::bit_cast<void*>(started)) != 0) {
      fail(ErrorCode::kBackendFailed, "Cannot start ", threads, " threads");
    }
  }
}

void run_job(const Job& job, size_t threads) {
  size_t count = 1;
  for (size_t axis = 0; axis < job.rank; ++axis) count *= tiles_along(job, axis);
  if (threads <= 1 || count <= 1) {
    for (Job::Sizes at{}; count-- > 0; advance(job, at)) job.run(job, 0, at);
    return;
  }
  Crew& c = crew();
  c.job = &job;
  c.threads = threads;
  for (size_t thread = 0, first = 0; thread < threads; ++thread) {
    const size_t size = count / threads + (thread < count % threads ? 1 : 0);
    Share& share = c.shares[thread];
    share.first = first;
    share.end = first += size;
    share.left = static_cast<ptrdiff_t>(size);
  }
  c.gate = kOpen;
  ++c.jobs;
  if (c.sleepers > 0) __builtin_wasm_memory_atomic_notify(address_of(c.jobs), UINT32_MAX);
  work(0);
  c.gate &= ~kOpen;
  while (c.gate != 0) {
  }
}

}  // namespace tensorlane::cpu
