#include "numerics/fingerprint.h"

#include <array>
#include <bit>
#include <cstring>
#include <utility>

namespace tensorlane {
namespace {

constexpr std::array<uint64_t, 3> kPrimes{0xc3a5c85c97cb3127, 0xb492b66fbe98f273, 0x9ae16a3b2f90404f};

using Pair = std::array<uint64_t, 2>;

template <class Word = uint64_t>
uint64_t word_at(std::string_view key, size_t offset) {
  Word word = 0;
  std::memcpy(&word, &key[offset], sizeof word);
  return word;
}

uint64_t fold(uint64_t x) { return x ^ (x >> 47); }
uint64_t merge(uint64_t first, uint64_t second, uint64_t factor) {
  return fold((second ^ fold((first ^ second) * factor)) * factor) * factor;
}

uint64_t short_fingerprint(std::string_view key) {
  const size_t size = key.size();
  const uint64_t factor = kPrimes[2] + 2 * uint64_t{size};
  if (size < 8) return merge(size + (word_at<uint32_t>(key, 0) << 3), word_at<uint32_t>(key, size - 4), factor);
  const uint64_t last = word_at(key, size - 8);
  if (size <= 16) {
    const uint64_t first = word_at(key, 0) + kPrimes[2];
    return merge(std::rotr(last, 37) * factor + first, (std::rotr(first, 25) + last) * factor, factor);
  }
  const auto stir = [](uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t salt) {
    return Pair{std::rotr(a + b, 43) + std::rotr(c, 30) + d, a + std::rotr(b + salt, 18) + c};
  };
  const uint64_t first = word_at(key, 0) * kPrimes[size <= 32 ? 1 : 2];
  const Pair ends = stir(first, word_at(key, 8), last * factor, word_at(key, size - 16) * kPrimes[2], kPrimes[2]);
  const uint64_t outer = merge(ends[0], ends[1], factor);
  if (size <= 32) return outer;
  const Pair middle = stir(word_at(key, 16) * factor, word_at(key, 24), (ends[0] + word_at(key, size - 32)) * factor,
                           (outer + word_at(key, size - 24)) * factor, first);
  return merge(middle[0], middle[1], factor);
}

// The state of a key that is longer than a block of 64 bytes.
struct State {
  static Pair absorb_half(std::string_view half, uint64_t a, uint64_t b) {
    const uint64_t start = a + word_at(half, 0);
    const uint64_t sum = start + word_at(half, 8) + word_at(half, 16);
    return {sum + word_at(half, 24), std::rotr(b + start + word_at(half, 24), 21) + std::rotr(sum, 44) + start};
  }

  void absorb(std::string_view block, uint64_t factor, uint64_t weight) {
    const uint64_t next = (std::rotr(x + y + low[0] + word_at(block, 8), 37) * factor) ^ (high[1] * weight);
    y = std::rotr(y + low[1] + word_at(block, 48), 42) * factor + low[0] * weight + word_at(block, 40);
    x = std::rotr(std::exchange(z, next) + high[0], 33) * factor;
    low = absorb_half(block, low[1] * factor, z + high[0]);
    high = absorb_half(block.substr(32), x + high[1], y + word_at(block, 16));
  }

  uint64_t x;
  uint64_t y = 81 * kPrimes[1] + 113;
  uint64_t z = fold(y * kPrimes[2] + 113) * kPrimes[2];
  Pair low{};
  Pair high{};
};

}  // namespace

uint64_t fingerprint(std::string_view key) {
  if (key.size() <= 64) return short_fingerprint(key);
  State s{81 * kPrimes[2] + word_at(key, 0)};
  for (size_t offset = 0; offset + 64 < key.size(); offset += 64) s.absorb(key.substr(offset), kPrimes[1], 1);
  const uint64_t factor = kPrimes[1] + 2 * (s.z % 256);
  s.high[0] += (key.size() - 1) % 64;
  s.low[0] += s.high[0];
  s.high[0] += s.low[0];
  s.absorb(key.substr(key.size() - 64), factor, 9);
  return merge(merge(s.low[0], s.high[0], factor) + fold(s.y) * kPrimes[0] + s.z,
               merge(s.low[1], s.high[1], factor) + s.x, factor);
}

}  // namespace tensorlane
