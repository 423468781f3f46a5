// SHA-256, as FIPS 180-4 defines it.
#include "base/sha256.h"

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>

namespace tensorlane {
namespace {

constexpr size_t kBlockSize = 64;
using State = std::array<uint32_t, 8>;
using Words = std::array<uint32_t, 64>;

// The standard's constants are the first 32 bits of the fractions of the primes' square and cube roots.
Words root_fractions(double exponent) {
  Words words{};
  size_t found = 0;
  for (int number = 2; found < words.size(); ++number) {
    int divisor = 2;
    while (number % divisor != 0) ++divisor;
    if (divisor == number) words[found++] = static_cast<uint64_t>(std::pow(number, exponent) * 0x1p32);
  }
  return words;
}

void absorb(State& state, const char* block) {
  using std::rotr;
  static const Words rounds = root_fractions(1. / 3);
  Words w;
  auto [a, b, c, d, e, f, g, h] = state;
  for (size_t i = 0; i < w.size(); ++i) {
    if (i < 16) {
      std::memcpy(&w[i], block + 4 * i, 4);
      w[i] = __builtin_bswap32(w[i]);
    } else {
      const uint32_t x = w[i - 15];
      const uint32_t y = w[i - 2];
      w[i] = w[i - 16] + (rotr(x, 7) ^ rotr(x, 18) ^ x >> 3) + w[i - 7] + (rotr(y, 17) ^ rotr(y, 19) ^ y >> 10);
    }
    const uint32_t t = h + (rotr(e, 6) ^ rotr(e, 11) ^ rotr(e, 25)) + ((e & f) ^ (~e & g)) + rounds[i] + w[i];
    const uint32_t next = t + (rotr(a, 2) ^ rotr(a, 13) ^ rotr(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    h = g;
    g = f;
    f = e;
    e = d + t;
    d = c;
    c = b;
    b = a;
    a = next;
  }
  const State added{a, b, c, d, e, f, g, h};
  for (size_t i = 0; i < state.size(); ++i) state[i] += added[i];
}

}  // namespace

std::string sha256(std::string_view message) {
  static const Words initial = root_fractions(0.5);
  State state{};
  for (size_t i = 0; i < state.size(); ++i) state[i] = initial[i];
  const size_t whole = message.size() / kBlockSize * kBlockSize;
  for (size_t at = 0; at < whole; at += kBlockSize) absorb(state, message.data() + at);

  std::array<char, 2 * kBlockSize> tail{};
  const size_t rest = message.copy(tail.data(), kBlockSize, whole);
  tail[rest] = '\x80';
  const uint64_t bits = __builtin_bswap64(uint64_t{message.size()} * 8);
  const size_t end = rest + sizeof bits < kBlockSize ? kBlockSize : tail.size();
  std::memcpy(&tail[end - sizeof bits], &bits, sizeof bits);
  for (size_t at = 0; at < end; at += kBlockSize) absorb(state, &tail[at]);

  for (uint32_t& word : state) word = __builtin_bswap32(word);
  return {reinterpret_cast<const char*>(state.data()), sizeof state};
}

}  // namespace tensorlane
