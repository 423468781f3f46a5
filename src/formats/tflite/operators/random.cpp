// Random numbers from TensorFlow's and XLA's generators, so that a seeded model gives what it gives in LiteRT.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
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

// The generator Threefry 2x32, with 20 rounds. It gives the first half of a block, and has no use for the series.
Stream::Block next_threefry(Stream& stream) {
  constexpr std::array<int, 8> kRotations{13, 15, 26, 6, 17, 29, 16, 24};
  const auto [low, high] = std::bit_cast<std::array<uint32_t, 2>>(stream.key);
  const std::array<uint32_t, 3> keys{low, high, low ^ high ^ 0x1BD11BDA};
  auto [first, second] = std::bit_cast<std::array<uint32_t, 2>>(stream.position++);
  for (uint32_t round = 0;; ++round) {
    if (round % 4 == 0) {
      first += keys[round / 4 % 3];
      second += keys[(round / 4 + 1) % 3] + round / 4;
    }
    if (round == 20) return {first, second};
    first += second;
    second = std::rotl(second, kRotations[round % 8]) ^ first;
  }
}

// The state is an input and an output. It holds the key, the position and, for Philox, perhaps the series.
Values random_bits(Builder& b, const Operator& op) {
  const fb::RngAlgorithm algorithm = op.options<fb::StablehloRngBitGeneratorOptions>().algorithm();
  if (static_cast<uint8_t>(algorithm) > 2)
    unsupported("the algorithm ", static_cast<int>(algorithm), " is not supported");
  const bool is_threefry = algorithm == fb::RngAlgorithm::THREEFRY;
  const Value state = op.input(0).require_dtype(DType::kUint64);
  state.require_shape({!is_threefry && state.count() == 3 ? 3 : 2});
  const TensorType& type = op.declared_output(1);
  if (!is_integer(type.dtype()) || size_of(type.dtype()) < 4) unsupported("cannot give bits as ", type);
  return b.opaque({state}, {state.type(), type}, [is_threefry](Tensors in, Tensors out) {
    Ints words = read_integers(in[0]);
    const auto word = [&](size_t i) { return static_cast<uint64_t>(words[i % words.size()]); };
    Stream stream{word(0), word(2), word(1)};
    const std::span<uint32_t> bits = out[1].bytes.as<uint32_t>().first(out[1].type.byte_size() / 4);
    const size_t length = is_threefry ? 2 : 4;
    Stream::Block block{};
    for (size_t i = 0; i < bits.size(); ++i) {
      if (i % length == 0) block = is_threefry ? next_threefry(stream) : stream.next();
      bits[i] = block[i % length];
    }
    words[1] = static_cast<int64_t>(stream.position);
    write_integers(words, out[0]);
  });
}

constexpr auto kOperators = std::to_array<Lowering>({
    Lowering(Code::MULTINOMIAL, multinomial).stateful(),
    Lowering(Code::RANDOM_STANDARD_NORMAL, random_floats<true>).stateful(),
    Lowering(Code::RANDOM_UNIFORM, random_floats<false>).stateful(),
    {Code::STABLEHLO_RNG_BIT_GENERATOR, random_bits},
});

}  // namespace

Family random_operators() { return kOperators; }

}  // namespace tensorlane::tflite
