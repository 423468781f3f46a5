// Operators that look rows up in a table.
#include <algorithm>

#include "formats/tflite/lowering.h"
#include "formats/tflite/operators/weights.h"
#include "ops/indexing.h"
#include "ops/rows.h"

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
  const Value targets = b.slice_axis(op.input(1), 1, 0, rank - 1);
  const auto sum_by_bag = [&](Value x) {
    return scatter_nd(b, b.scalar(0), joined(bags, axes_between(x.shape(), 1)), targets, x, ReduceOp::kSum);
  };
  Value weights = b.convert(op.input(3).require_shape({count}), DType::kFloat32);
  if (combiner == fb::CombinerType::MEAN) weights = b.div(weights, gather_nd(b, sum_by_bag(weights), targets));
  if (combiner == fb::CombinerType::SQRTN) {
    const Value squares = gather_nd(b, sum_by_bag(b.unary(UnaryOp::kSquare, weights)), targets);
    weights = b.div(weights, b.unary(UnaryOp::kSqrt, squares));
  }
  const Value rows = b.convert(b.gather(op.input(4), ids.require_shape({count}), 0), DType::kFloat32);
  return sum_by_bag(b.mul(rows, b.reshape(weights, joined({count}, Shape(rows.rank() - 1, 1)))));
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
