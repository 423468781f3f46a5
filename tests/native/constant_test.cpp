// Deferred constants: their names, when they are computed, and weights in blocks.
#include <set>

#include "base/sha256.h"
#include "graph/block_quantized.h"
#include "ops/quantization.h"
#include "support.h"

namespace tensorlane {
namespace {

using testing::Each;
using testing::ElementsAre;

// Large enough to be deferred.
Shape square() { return {40, 40}; }

// Element i is `first + i`.
Value weight(Builder& b, const char* origin, double first = 0, const Shape& shape = square()) {
  Reals values(element_count(shape));
  for (double& value : values) value = first++;
  const Tensor tensor = Tensor::of_reals(float32(shape), values);
  return b.constant(ConstantTensor{tensor.type, std::make_shared<const Constant>(tensor.bytes, origin)});
}

// A weight of ones, which counts how often it is computed.
Value counted_weight(Builder& b, int& computations, const Shape& shape = square()) {
  const auto compute = [&computations, shape] {
    ++computations;
    return Tensor::of_reals(float32(shape), Reals(element_count(shape), 1)).bytes;
  };
  return b.constant(ConstantTensor{float32(shape), std::make_shared<const Constant>(compute, "counted")});
}

Reals numbers(Value value) { return read_reals(value.constant().tensor()); }

std::string hex(std::string_view bytes) {
  std::string digits;
  for (const unsigned char byte : bytes) digits += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
  return digits;
}

// The digests are those that FIPS 180-2 gives as examples.
TEST(Sha256, GivesTheStandardsDigests) {
  EXPECT_EQ(hex(sha256("abc")), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_EQ(hex(sha256("abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq")),
            "248d6a61d20638b8e5c026930c3e6039a33ce45964ff2167f6ecedd419db06c1");
  EXPECT_EQ(hex(sha256(std::string(1'000'000, 'a'))),
            "cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0");
}

// Each differs from a neighbour in one attribute or operand, and so in its data.
Values variants(Builder& b) {
  const Value w = weight(b, "w", -800);
  const Value v = weight(b, "v", 1);
  const Value cube = weight(b, "cube", 0, {12, 12, 12});
  const auto filled = [&](double value) {
    return b.opaque_one({w}, w.type(), [=](Tensors, Tensors out) { write_reals(Reals(1600, value), out[0]); });
  };
  const auto widened = [&](float scale, int32_t zero_point) {
    return b.dequantize(b.reinterpret(w, {{DType::kInt8, scale, zero_point}, {6400}}));
  };
  return {b.mul(w, b.scalar(2)),
          b.mul(w, b.scalar(3)),
          b.mul(v, b.scalar(2)),
          b.add(w, b.scalar(2)),
          b.add(w, b.scalar(2), {.bounds = {.min = 0}}),
          b.sub(w, v),
          b.sub(v, w),
          b.add(w, b.reshape(b.slice_axis(v, 0, 0, 1), {1, 40})),
          b.add(w, b.reshape(b.slice_axis(v, 0, 0, 1), {40, 1})),
          b.unary({UnaryOp::kLeakyRelu, 0.25F}, w),
          b.unary({UnaryOp::kLeakyRelu, 0.5F}, w),
          b.transpose(cube, {1, 0, 2}),
          b.transpose(cube, {2, 1, 0}),
          b.concat({w, v}, 0),
          b.concat({w, v}, 1),
          b.slice_axis(w, 0, 0, 30),
          b.slice_axis(w, 0, 1, 30),
          b.slice_axis(w, 0, 0, 31),
          b.pad(w, {{1, 0}, {0, 0}}),
          b.pad(w, {{0, 0}, {1, 0}}),
          b.pad(w, {{0, 0}, {1, 0}, 1}),
          b.convert(w, DType::kInt32),
          b.convert(w, DType::kFloat64),
          widened(1, 0),
          widened(2, 0),
          widened(2, 1),
          b.cumsum(w, 0, false),
          b.cumsum(w, 0, true),
          b.matmul(w, v),
          b.matmul(w, v, {}, {true}),
          filled(1),
          filled(2)};
}

TEST(Deferral, NamesEachDerivationAlikeInEveryLoweringAndNoTwoAlike) {
  Builder first(reference::evaluate);
  Builder second(reference::evaluate);
  const Values values = variants(first);
  const Values again = variants(second);
  std::set<std::string> names;
  for (size_t i = 0; i < values.size(); ++i) {
    const Constant& data = *values[i].constant().data;
    EXPECT_TRUE(data.is_deferred()) << i;
    EXPECT_EQ(data.identity(), again[i].constant().data->identity()) << i;
    EXPECT_TRUE(names.insert(data.identity()).second) << i;
  }
}

TEST(Deferral, NamesDataFromARunByItsContents) {
  Builder b(reference::evaluate);
  const auto name = [&](double last) {
    Reals values(1600);
    values.back() = last;
    return b.add(weight(b, "w"), b.constant(Tensor::of_reals(float32(square()), values))).constant().data->identity();
  };
  EXPECT_EQ(name(1), name(1));
  EXPECT_NE(name(1), name(2));
}

TEST(Deferral, ComputesASharedSourceOnce) {
  Builder b(reference::evaluate);
  int computations = 0;
  Value x = counted_weight(b, computations);
  for (int i = 0; i < 50; ++i) x = b.sub(x, b.unary(UnaryOp::kNeg, x));
  EXPECT_EQ(x.constant().data->identity().size(), 32);
  EXPECT_EQ(computations, 0);
  EXPECT_THAT(numbers(x), Each(0x1p50));
  EXPECT_EQ(computations, 1);
}

TEST(Deferral, BoundsTheLengthOfAChain) {
  Builder b(reference::evaluate);
  Value x = weight(b, "w");
  for (int i = 0; i < 300; ++i) x = b.add(x, b.scalar(1));
  EXPECT_LE(x.constant().data->depth(), 128);
  EXPECT_EQ(numbers(x)[5], 305);
}

TEST(Deferral, DoesNotComputeATableForEachOfItsRows) {
  Builder b(reference::evaluate);
  int computations = 0;
  const Value table = counted_weight(b, computations, {60, 1100});
  for (int row = 0; row < 60; ++row) EXPECT_EQ(numbers(b.slice_axis(table, 0, row, 1))[0], 1);
  EXPECT_LT(computations, 20);
}

TEST(Deferral, RaisesErrorsAtOnce) {
  Builder b(reference::evaluate);
  const Value w = weight(b, "w");
  EXPECT_THAT(failure_of([&] { b.gather(w, b.indices(Ints(40, 40)), 0); }), is_error("invalid-input", {"40"}));
  const Value counts = b.convert(w, DType::kInt32);
  EXPECT_THAT(failure_of([&] { b.div(counts, counts); }), is_error("invalid-input", {"divided by 0"}));
}

TEST(Deferral, BroadcastsAndScalesWhenItWorksInParts) {
  Builder b(reference::evaluate);
  const Shape shape{1, 3, 70'001};
  const Value rows = b.constant(floats({3, 1}, {1, 2, 3}));
  const Reals sums = numbers(b.add(b.mul(weight(b, "w", 0, {shape[2]}), rows), weight(b, "v", 0, shape)));
  const Value ones = b.constant(Tensor::of_integers({DType::kInt8, shape}, Ints(sums.size(), 1)));
  const Reals scaled =
      numbers(b.dequantize(b.reinterpret(ones, ElementType(DType::kInt8, {{1, 2, 4}, {0, 3, -1}, 1}))));
  for (size_t i = 0; i < sums.size(); ++i) {
    const size_t row = i / shape[2];
    ASSERT_EQ(sums[i], i % shape[2] * (row + 1) + i);
    ASSERT_EQ(scaled[i], (Reals{1, -4, 8}[row]));
  }
}

TEST(Blocks, MayBeCutShortAndSpanSeveralAxes) {
  const std::vector<Tensor> parts{integers(DType::kInt8, {3, 3}, {1, 2, 3, 4, 5, 6, 7, 8, 9}),
                                  floats({2, 2}, {1, 10, 100, -1}), integers(DType::kInt8, {2, 2}, {0, 1, 2, 3})};
  for (const bool are_constants : {true, false}) {
    Builder b(reference::evaluate);
    Values operands;
    for (const Tensor& part : parts) operands.push_back(are_constants ? b.constant(part) : b.input(part.type));
    const Value y = dequantize_blocks(b, operands[0], operands[1], operands[2], {2, 2});
    const Graph graph = std::move(b).finish({y});
    EXPECT_THAT(read_reals(run(graph, are_constants ? std::vector<Tensor>() : parts)[0]),
                ElementsAre(1, 2, 20, 4, 5, 50, 500, 600, -6));
  }
}

TEST(Blocks, AreRefusedWithTooFewScales) {
  Builder b(reference::evaluate);
  const Value values = b.zeros({DType::kInt8, {2, 5}});
  EXPECT_THAT(failure_of([&] { dequantize_blocks(b, values, b.zeros(float32({2, 2})), {}, {1, 2}); }),
              is_error("invalid-model", {"blocks of"}));
}

TEST(PackedArray, ReadsRowsOfNibblesThatArePaddedToBytes) {
  const std::array<uint8_t, 4> stored{0x21, 0x0F, 0x54, 0x08};
  const PackedArray array{Bytes::copy_of(stored.data(), stored.size()), 4, 8, 3, 2};
  EXPECT_THAT(read_integers({{DType::kInt4, {6}}, array.unpack(6)}), ElementsAre(1, 2, -1, 4, 5, -8));
}

}  // namespace
}  // namespace tensorlane
