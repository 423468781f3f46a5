// SHA-256, as FIPS 180-4 defines it.
#include "base/sha256.h"

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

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
  Words w{};
  for (size_t i = 0; i < kBlockSize; ++i) w[i / 4] = w[i / 4] << 8 | static_cast<uint8_t>(block[i]);
  auto [a, b, c, d, e, f, g, h] = state;
  for (size_t i = 0; i < w.size(); ++i) {
    if (i >= 16) {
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

  std::string tail(message.substr(whole));
  tail += '\x80';
  while (tail.size() % kBlockSize != kBlockSize - 8) tail += '\0';
  for (int shift = 56; shift >= 0; shift -= 8) tail += static_cast<char>(uint64_t{message.size()} * 8 >> shift);
  for (size_t at = 0; at < tail.size(); at += kBlockSize) absorb(state, tail.data() + at);

  std::string digest;
  for (size_t i = 0; i < sizeof state; ++i) digest += static_cast<char>(state[i / 4] >> (24 - i % 4 * 8));
  return digest;
}

}  // namespace tensorlane
