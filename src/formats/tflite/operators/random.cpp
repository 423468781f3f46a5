// Random numbers from TensorFlow's Philox stream, so that a seeded model gives what it gives in LiteRT.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numbers>

#include "formats/tflite/lowering.h"

namespace tensorlane::tflite {
namespace {

// The generator Philox 4x32, with 10 rounds. Each operator keeps its own in a variable.
struct Stream {
  using Block = std::array<uint32_t, 4>;

  // The seeds 0 and 0 ask for a different stream each time.
  static Stream read(const Tensor& state) {
    Stream stream{};
    std::memcpy(&stream, state.bytes.data(), sizeof stream);
    if (stream.key == 0 && stream.series == 0 && getentropy(&stream, sizeof stream) != 0) {
      fail(ErrorCode::kBackendFailed, "the platform has no source of randomness");
    }
    return stream;
  }

  void write(const Tensor& state) const { std::memcpy(state.bytes.data(), this, sizeof *this); }

  Block next() {
    const auto low = [](uint64_t x) { return static_cast<uint32_t>(x); };
    const auto high = [](uint64_t x) { return static_cast<uint32_t>(x >> 32); };
    Block block{low(position), high(position), low(series), high(series)};
    for (uint32_t round = 0; round < 10; ++round) {
      const uint64_t first = uint64_t{0xD2511F53} * block[0];
      const uint64_t second = uint64_t{0xCD9E8D57} * block[2];
      block = {high(second) ^ block[1] ^ (low(key) + round * 0x9E3779B9), low(second),
               high(first) ^ block[3] ^ (high(key) + round * 0xBB67AE85), low(first)};
    }
    ++position;
    return block;
  }

  uint64_t key;
  uint64_t series;
  uint64_t position;
};

using Draw = std::function<void(Stream& stream, Tensors operands, const Tensor& out)>;

Value draw(Builder& b, const Operator& op, Values operands, const TensorType& type, Draw kernel) {
  const auto& options = op.options<fb::RandomOptions>();
  // LiteRT keeps 32 bits of each seed.
  const Ints seeds{static_cast<int32_t>(options.seed()), static_cast<int32_t>(options.seed2()), 0};
  const TensorType state{DType::kInt64, {3}};
  const size_t variable = op.own_variable(state, [&] { return Tensor::of_integers(state, seeds); });
  operands.push_back(op.scope().load(variable).require_shape({3}).require_dtype(DType::kInt64));
  const Values results = b.opaque(operands, {type, state}, [kernel = std::move(kernel)](Tensors in, Tensors out) {
    Stream stream = Stream::read(in.back());
    kernel(stream, in, out[0]);
    stream.write(out[1]);
  });
  op.scope().store(variable, results[1]);
  return results[0];
}

double fraction(uint32_t bits) { return (bits & 0x7FFFFF) * 0x1p-23; }

// Normal numbers come in pairs, by the Box-Muller transform. The rest of a block is dropped.
template <bool kNormal>
Value random_floats(Builder& b, const Operator& op) {
  return draw(b, op, {}, {DType::kFloat32, op.ints(0)}, [](Stream& stream, Tensors /*operands*/, const Tensor& out) {
    Reals values(out.count());
    Stream::Block block{};
    for (size_t i = 0; i < values.size(); ++i) {
      if (i % 4 == 0) block = stream.next();
      values[i] = fraction(block[i % 4]);
      if (!kNormal) continue;
      const double radius = std::sqrt(-2 * std::log(std::max(fraction(block[i & 2]), 1e-7)));
      const double angle = 2 * std::numbers::pi * fraction(block[(i & 2) + 1]);
      values[i] = radius * (i % 2 == 0 ? std::sin(angle) : std::cos(angle));
    }
    write_reals(values, out);
  });
}

// Gives the running totals of the classes' weights. A logit that is not finite has no weight.
Reals cumulative_weights(std::span<const double> logits) {
  double peak = -HUGE_VAL;
  for (const double logit : logits) peak = std::isfinite(logit) ? std::max(peak, logit) : peak;
  Reals totals;
  double total = 0;
  for (const double logit : logits) totals.push_back(total += std::isfinite(logit) ? std::exp(logit - peak) : 0);
  return totals;
}

Value multinomial(Builder& b, const Operator& op) {
  const auto [rows, classes] = op.input(0).dims<2>();
  const int64_t count = op.integer(1);
  if (classes == 0) invalid("there are no classes to draw from");
  const auto kernel = [=](Stream& stream, Tensors operands, const Tensor& out) {
    Stream source = stream;
    stream.position += rows * ((count + 3) / 4) * 2048;
    const Reals logits = read_reals(operands[0]);
    Ints drawn;
    Stream::Block block{};
    for (int64_t row = 0; row < rows; ++row) {
      const Reals totals = cumulative_weights(std::span(logits).subspan(row * classes, classes));
      for (int64_t i = 0; i < count; ++i) {
        const size_t half = drawn.size() % 2 * 2;
        if (half == 0) block = source.next();
        const double share = (block[half] & 0xFFFFF) * 0x1p-20 + block[half + 1] * 0x1p-52;
        drawn.push_back(std::ranges::upper_bound(totals, share * totals.back()) - totals.begin());
      }
    }
    write_integers(drawn, out);
  };
  return draw(b, op, {op.input(0)}, {op.declared_output().dtype(), {rows, count}}, kernel);
}

constexpr auto kOperators = std::to_array<Lowering>({
    Lowering(Code::MULTINOMIAL, multinomial).stateful(),
    Lowering(Code::RANDOM_STANDARD_NORMAL, random_floats<true>).stateful(),
    Lowering(Code::RANDOM_UNIFORM, random_floats<false>).stateful(),
});

}  // namespace

Family random_operators() { return kOperators; }

}  // namespace tensorlane::tflite
