// Operators that look rows up in a table.
#include <algorithm>
#include <cmath>

#include "formats/tflite/lowering.h"
#include "formats/tflite/operators/coordinates.h"
#include "formats/tflite/operators/weights.h"
#include "ops/composites.h"

namespace tensorlane::tflite {
namespace {

// Only the rows that are looked up are dequantized.
Value embedding_lookup(Builder& b, const Operator& op) {
  const Value ids = op.input(0);
  const ElementType& element = op.declared_output().element;
  if (!is_float(element.dtype())) return b.gather(b.reinterpret(op.input(1), op.input(1).dtype()), ids, 0);
  const Value table = weights_for(b, ids, op.input(1));
  if (!table.element().is_per_channel()) return b.convert(b.gather(table, ids, 0), element);
  if (table.element().quantization()->axis != 0) unsupported("the table's scales must run along its rows");
  return b.convert(dequantized_rows(b, table, ids), element);
}

// The ids and weights are a sparse tensor, whose last axis is combined.
Value embedding_lookup_sparse(Builder& b, const Operator& op) {
  const fb::CombinerType combiner = op.options<fb::EmbeddingLookupSparseOptions>().combiner();
  const Value ids = op.input(0);
  const auto [count, rank] = op.input(1).dims<2>();
  const Shape bags = axes_between(op.ints(2, rank), 0, rank - 1);
  element_count(bags);
  const Value targets = flat_offsets(b, b.slice_axis(op.input(1), 1, 0, rank - 1), bags);
  const Value rows = b.gather(op.input(4), ids.require_shape({count}), 0);
  const TensorType type{{}, joined(bags, axes_between(rows.shape(), 1))};
  const size_t length = count_between(rows.shape(), 1, rows.rank());
  return b.opaque_one({rows, op.input(3).require_shape({count}), targets}, type, [=](Tensors in, Tensors out) {
    const Reals values = read_reals(in[0]);
    const Reals weights = read_reals(in[1]);
    const Ints bag_of = read_integers(in[2]);
    Reals sums(out[0].count());
    Reals divisors(sums.size() / length);
    for (size_t i = 0; i < weights.size(); ++i)
      divisors[bag_of[i]] += combiner == fb::CombinerType::SQRTN ? weights[i] * weights[i] : weights[i];
    for (size_t i = 0; i < weights.size(); ++i) {
      double weight = weights[i];
      if (combiner == fb::CombinerType::MEAN) weight /= divisors[bag_of[i]];
      if (combiner == fb::CombinerType::SQRTN) weight /= std::sqrt(divisors[bag_of[i]]);
      for (size_t j = 0; j < length; ++j) sums[bag_of[i] * length + j] += weight * values[i * length + j];
    }
    write_reals(sums, out[0]);
  });
}

// The keys are in ascending order. One that is missing gives zeros.
Values hashtable_lookup(Builder& b, const Operator& op) {
  const Value wanted = op.input(0);
  const Value values = op.input(2);
  const Value keys = op.input(1).require_shape({values.dim(0)});
  wanted.require_rank(1);
  const Values found = b.opaque({wanted, keys}, {{DType::kInt32, wanted.shape()}, {DType::kBool, wanted.shape()}},
                                [](Tensors in, Tensors out) {
                                  const Ints sorted = read_integers(in[1]);
                                  Ints positions;
                                  Ints hits;
                                  for (const int64_t key : read_integers(in[0])) {
                                    const auto at = std::ranges::lower_bound(sorted, key);
                                    hits.push_back(at != sorted.end() && *at == key ? 1 : 0);
                                    positions.push_back(hits.back() * (at - sorted.begin()));
                                  }
                                  write_integers(positions, out[0]);
                                  write_integers(hits, out[1]);
                                });
  const Value hits = b.reshape(found[1], joined(wanted.shape(), Shape(values.rank() - 1, 1)));
  return {b.select(hits, b.gather(values, found[0], 0), b.zeros({values.element(), {}})),
          b.reinterpret(found[1], DType::kUint8)};
}

constexpr auto kOperators = std::to_array<Lowering>({
    {Code::EMBEDDING_LOOKUP, embedding_lookup},
    {Code::EMBEDDING_LOOKUP_SPARSE, embedding_lookup_sparse},
    {Code::HASHTABLE_LOOKUP, hashtable_lookup},
});

}  // namespace

Family lookup_operators() { return kOperators; }

}  // namespace tensorlane::tflite
