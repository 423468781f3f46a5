#include "backends/cpu/workers.h"

#include <pthread.h>

#include <atomic>
#include <bit>
#include <cstdint>

#include "base/bytes.h"
#include "base/error.h"

namespace tensorlane::cpu {
namespace {

// A worker spins for about a tenth of a millisecond, which is longer than most gaps between the operators of one run.
constexpr int kSpins = 200'000;
constexpr uint32_t kOpen = 1U << 31;
// This is more than a thread's stack and bookkeeping take.
constexpr size_t kThreadSize = 256 << 10;

// A thread's share of the tiles. Its owner works from the first up, and other threads steal from the last down.
struct alignas(64) Share {
  bool claim() { return left.load(std::memory_order_relaxed) > 0 && left.fetch_sub(1, std::memory_order_relaxed) > 0; }

  size_t first = 0;
  std::atomic<size_t> end;
  std::atomic<ptrdiff_t> left;
};

struct Pool {
  // This counts the jobs. Workers that have spun for long enough sleep on it.
  alignas(64) std::atomic<int32_t> jobs;
  std::atomic<int32_t> sleepers;
  // This has the bit kOpen while workers may join, plus the number of those at work.
  alignas(64) std::atomic<uint32_t> gate;
  const Job* job = nullptr;
  size_t threads = 0;
  size_t started = 1;
  std::array<Share, kMaxThreads> shares{};
};

Pool& pool() {
  static constinit Pool instance{};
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
  Pool& shared = pool();
  const Job& job = *shared.job;
  Share& own = shared.shares[thread];
  Job::Sizes at = position_of(job, own.first);
  while (own.claim()) {
    job.run(job, thread, at);
    advance(job, at);
  }
  for (size_t i = 1; i < shared.threads; ++i) {
    Share& other = shared.shares[(thread + i) % shared.threads];
    while (other.claim()) job.run(job, thread, position_of(job, --other.end));
  }
}

int32_t* address_of(std::atomic<int32_t>& word) { return reinterpret_cast<int32_t*>(&word); }

void* serve(void* number) {
  const auto thread = std::bit_cast<size_t>(number);
  Pool& shared = pool();
  int spins = 0;
  while (true) {
    const int32_t seen = shared.jobs;
    uint32_t gate = shared.gate;
    while ((gate & kOpen) != 0 && !shared.gate.compare_exchange_weak(gate, gate + 1)) {
    }
    if ((gate & kOpen) != 0) {
      spins = thread < shared.threads ? kSpins : 0;
      if (thread < shared.threads) work(thread);
      --shared.gate;
    }
    while (spins > 0 && shared.jobs.load(std::memory_order_relaxed) == seen) --spins;
    if (spins > 0) continue;
    ++shared.sleepers;
    __builtin_wasm_memory_atomic_wait32(address_of(shared.jobs), seen, -1);
    --shared.sleepers;
  }
}

}  // namespace

// Workers are never stopped: on a page's main thread, that would wait for threads which need the event loop.
void reserve_threads(size_t threads) {
  for (size_t& started = pool().started; started < threads; ++started) {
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
    Job::Sizes at{};
    for (size_t tile = 0; tile < count; ++tile) {
      job.run(job, 0, at);
      advance(job, at);
    }
    return;
  }
  Pool& shared = pool();
  shared.job = &job;
  shared.threads = threads;
  for (size_t thread = 0, first = 0; thread < threads; ++thread) {
    const size_t size = count / threads + (thread < count % threads ? 1 : 0);
    Share& share = shared.shares[thread];
    share.first = first;
    first += size;
    share.end = first;
    share.left = static_cast<ptrdiff_t>(size);
  }
  shared.gate = kOpen;
  ++shared.jobs;
  if (shared.sleepers > 0) __builtin_wasm_memory_atomic_notify(address_of(shared.jobs), UINT32_MAX);
  work(0);
  shared.gate &= ~kOpen;
  while (shared.gate != 0) {
  }
}

}  // namespace tensorlane::cpu
