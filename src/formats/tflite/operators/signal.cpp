// TFLite Micro's audio front end, from a window of samples to log energies. Its arithmetic is exact, and wraps at 32
// bits.
#include <bit>
#include <cmath>
#include <numbers>

#include "base/budget.h"
#include "base/wrapping.h"
#include "formats/tflite/flex_options.h"
#include "formats/tflite/lowering.h"

namespace tensorlane::tflite {
namespace {

Value operand(Builder& b, const Operator& op, size_t i, DType dtype) {
  return b.reinterpret(op.input(i).require_dtype(dtype), dtype);
}

int64_t low_32(int64_t x) { return x & UINT32_MAX; }

// Maps each element. `function` is also given the element's index, and the operands that follow the first.
using Function = std::function<int64_t(int64_t x, size_t i, std::span<const Ints> others)>;

Value map(Builder& b, const Values& operands, DType dtype, Function function) {
  return b.opaque_one(operands, {dtype, operands[0].shape()},
                      [function = std::move(function)](Tensors in, Tensors out) {
                        std::vector<Ints> others;
                        for (const Tensor& other : in.subspan(1)) others.push_back(read_integers(other));
                        Ints values = read_integers(in[0]);
                        for (size_t i = 0; i < values.size(); ++i) values[i] = function(values[i], i, others);
                        write_integers(values, out[0]);
                      });
}

Value window(Builder& b, const Operator& op) {
  const int shift = FlexOptions(op.custom_options()).integer("shift", 0, 31);
  const Value x = operand(b, op, 0, DType::kInt16);
  const Value weights = operand(b, op, 1, DType::kInt16).require_shape({x.dim(-1)});
  return b.opaque_one({x, weights}, x.type(), [shift](Tensors in, Tensors out) {
    const std::span factors = in[1].bytes.as<int16_t>();
    const int16_t* from = in[0].bytes.as<int16_t>().data();
    const std::span samples = out[0].bytes.as<int16_t>();
    for (auto to = samples.begin(); to != samples.end();) {
      for (const int32_t factor : factors)
        *to++ = static_cast<int16_t>(std::clamp(*from++ * factor >> shift, INT16_MIN, INT16_MAX));
    }
  });
}

// Shifts the samples as far left as they can go, and gives the shift as a second output.
Values auto_scale(Builder& b, const Operator& op) {
  const Value x = operand(b, op, 0, DType::kInt16);
  return b.opaque({x}, {x.type(), {DType::kInt32, op.declared_output(1).shape}}, [](Tensors in, Tensors out) {
    Ints samples = read_integers(in[0]);
    int64_t peak = 0;
    for (const int64_t sample : samples) peak = std::max(peak, std::abs(sample));
    const int64_t bits = peak == 0 ? 0 : std::max(15 - std::bit_width(static_cast<uint32_t>(peak)), 0);
    for (int64_t& sample : samples) sample <<= bits;
    write_integers(samples, out[0]);
    write_integers({&bits, 1}, out[1]);
  });
}

// The bins outside the range are zero.
Value energy(Builder& b, const Operator& op) {
  const FlexOptions options(op.custom_options());
  const Value parts = b.reshape(operand(b, op, 0, DType::kInt16), {-1, 2});
  const int64_t start = options.integer("start_index");
  const int64_t end = options.integer("end_index");
  const Value bins = b.slice_axis(parts, 0, start, end - start);
  const Value sums = b.opaque_one({bins}, {DType::kUint32, {bins.dim(0)}}, [](Tensors in, Tensors out) {
    const int16_t* from = in[0].bytes.as<int16_t>().data();
    for (uint32_t& sum : out[0].bytes.as<uint32_t>()) {
      sum = static_cast<uint32_t>(from[0] * from[0]) + static_cast<uint32_t>(from[1] * from[1]);
      from += 2;
    }
  });
  return b.pad(sums, {{start}, {std::max<int64_t>(parts.dim(0), element_count(op.declared_output().shape)) - end}});
}

// Gives `count` elements from `first` on, or throws if there are not so many. `count` is positive.
template <class T>
const T* part_of(const Tensor& tensor, int64_t first, int64_t count) {
  const std::span list = tensor.bytes.as<T>();
  checked_index(first + count - 1, std::ssize(list));
  return &list[checked_index(first, std::ssize(list))];
}

// Applies triangular filters. Each band of bins goes to one channel by its weights, and to the next by its "unweights".
Value filter_bank(Builder& b, const Operator& op) {
  const int64_t channels = FlexOptions(op.custom_options()).integer("num_channels", 0, INT16_MAX);
  Values operands{operand(b, op, 0, DType::kUint32)};
  for (size_t i = 1; i < 6; ++i) operands.push_back(operand(b, op, i, DType::kInt16));
  return b.opaque_one(operands, {DType::kUint64, {channels}}, [channels](Tensors in, Tensors out) {
    const int16_t* const widths = part_of<int16_t>(in[5], 0, channels + 1);
    Ints sums(channels + 2);
    for (int64_t band = 0; band <= channels; ++band) {
      const int width = widths[band];
      if (width <= 0) continue;
      charge_work(width);
      const uint32_t* const bins = part_of<uint32_t>(in[0], *part_of<int16_t>(in[3], band, 1), width);
      const int64_t first_weight = *part_of<int16_t>(in[4], band, 1);
      const int16_t* const weights = part_of<int16_t>(in[1], first_weight, width);
      const int16_t* const unweights = part_of<int16_t>(in[2], first_weight, width);
      for (int i = 0; i < width; ++i) {
        sums[band] = wrapping_add(sums[band], int64_t{bins[i]} * weights[i]);
        sums[band + 1] = wrapping_add(sums[band + 1], int64_t{bins[i]} * unweights[i]);
      }
    }
    write_integers(std::span(sums).subspan(1, channels), out[0]);
  });
}

// Gives the square root, rounded to the nearest integer that has half as many bits as the argument, which has 32 or 64.
int64_t rounded_root(uint64_t x) {
  // Rounding to a double can raise the root to the next integer, but cannot lower it past one.
  uint64_t root = std::min<uint64_t>(static_cast<uint64_t>(std::sqrt(static_cast<double>(x))), UINT32_MAX);
  if (root * root > x) --root;
  const uint64_t most = x > UINT32_MAX ? UINT32_MAX : UINT16_MAX;
  return static_cast<int64_t>(std::min(x - root * root > root ? root + 1 : root, most));
}

Value square_root(Builder& b, const Operator& op) {
  const Values operands{operand(b, op, 0, DType::kUint64), b.reshape(operand(b, op, 1, DType::kInt32), {})};
  return map(b, operands, DType::kUint32, [](int64_t x, size_t /*i*/, std::span<const Ints> others) {
    return rounded_root(x) >> checked_index(others[0][0], 32);
  });
}

// Keeps a running estimate of each channel's noise, and subtracts it. Odd channels have a smoothing of their own.
Values spectral_subtraction(Builder& b, const Operator& op) {
  const FlexOptions options(op.custom_options());
  const Value x = operand(b, op, 0, DType::kUint32).require_shape({options.integer("num_channels")});
  const std::array<int64_t, 2> fresh{options.integer("smoothing"), options.integer("alternate_smoothing")};
  const std::array<int64_t, 2> kept{options.integer("one_minus_smoothing"),
                                    options.integer("alternate_one_minus_smoothing")};
  const int64_t least = options.integer("min_signal_remaining");
  const int extra_bits = options.integer("smoothing_bits", 0, 31);
  const int bits = options.integer("spectral_subtraction_bits", 0, 31);
  const bool clamps = options.flag("clamping");

  const size_t variable = op.own_variable(x.type());
  const Value noise = map(b, {x, op.scope().load(variable).require_shape(x.shape())}, DType::kUint32,
                          [=](int64_t level, size_t i, std::span<const Ints> others) {
                            const int64_t scaled = low_32(level << extra_bits);
                            const int64_t estimate =
                                low_32(wrapping_add(scaled * fresh[i % 2], others[0][i] * kept[i % 2]) >> bits);
                            return clamps ? std::min(estimate, scaled) : estimate;
                          });
  op.scope().store(variable, noise);
  const Value rest = map(b, {x, noise}, DType::kUint32, [=](int64_t level, size_t i, std::span<const Ints> others) {
    return std::max(std::max<int64_t>(low_32(level << extra_bits) - others[0][i], 0) >> extra_bits,
                    low_32(level * least >> bits));
  });
  return {rest, noise};
}

// The table has the gains of 0 and 1, and then a parabola for each power of two, in rows of four.
int16_t gain_for(int64_t noise, const Ints& table) {
  const auto at = [&](int64_t i) { return table[checked_index(i, std::ssize(table))]; };
  if (noise <= 2) return static_cast<int16_t>(at(noise));
  const int bits = std::bit_width(static_cast<uint64_t>(noise));
  const int64_t row = 4 * bits - 6;
  const int64_t fraction = (noise << 11 >> bits) & 1023;
  const int64_t slope = (at(row + 2) * fraction >> 5) + 32 * at(row + 1);
  return static_cast<int16_t>(at(row) + ((slope * fraction + (1 << 14)) >> 15));
}

// Per-channel amplitude normalization.
Value pcan(Builder& b, const Operator& op) {
  const int shift = FlexOptions(op.custom_options()).integer("snr_shift", 0, 31);
  const Value x = operand(b, op, 0, DType::kUint32);
  const Values operands{x, operand(b, op, 1, DType::kUint32).require_shape(x.shape()),
                        operand(b, op, 2, DType::kInt16)};
  return map(b, operands, DType::kUint32, [shift](int64_t level, size_t i, std::span<const Ints> others) {
    const int64_t ratio = low_32(wrapping_mul(level, low_32(gain_for(others[0][i], others[1]))) >> shift);
    return ratio < 8192 ? ratio * ratio >> 20 : (ratio >> 6) - 64;
  });
}

// The result is in units of 2^-16. The fraction of the binary logarithm is corrected at 128 points.
int64_t natural_log(int64_t x) {
  const auto correction = [](int64_t point) {
    const double fraction = static_cast<double>(point) / 128;
    // std::log2 would add its tables to the download.
    return std::llround(65536 * (std::log(1 + fraction) * std::numbers::log2e - fraction));
  };
  const int64_t exponent = std::bit_width(static_cast<uint64_t>(x)) - 1;
  const int64_t fraction = (x << 16 >> exponent) & 0xFFFF;
  const int64_t low = correction(fraction >> 9);
  const int64_t between = (correction((fraction >> 9) + 1) - low) * (fraction & 511) >> 16;
  return (((exponent << 16) + fraction + low + between) * 45426 + 32768) >> 16;
}

Value logarithm(Builder& b, const Operator& op) {
  const FlexOptions options(op.custom_options());
  const int64_t scale = options.integer("output_scale");
  const int bits = options.integer("input_correction_bits", 0, 31);
  return map(b, {operand(b, op, 0, DType::kUint32)}, DType::kInt16,
             [=](int64_t level, size_t /*i*/, std::span<const Ints> /*others*/) {
               const int64_t x = low_32(level << bits);
               return x <= 1 ? 0 : std::min<int64_t>(low_32(scale * natural_log(x) + 32768) >> 16, INT16_MAX);
             });
}

constexpr auto kOperators = std::to_array<Lowering>({
    {"SignalEnergy", energy},
    {"SignalFftAutoScale", auto_scale},
    {"SignalFilterBank", filter_bank},
    {"SignalFilterBankLog", logarithm},
    Lowering("SignalFilterBankSpectralSubtraction", spectral_subtraction).stateful(),
    {"SignalFilterBankSquareRoot", square_root},
    {"SignalPCAN", pcan},
    {"SignalWindow", window},
});

}  // namespace

Family signal_operators() { return kOperators; }

}  // namespace tensorlane::tflite
