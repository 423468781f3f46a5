// The translation of each kind of node. Each throws `unsupported` for what TOSA cannot express.
#pragma once

#include <functional>

#include "export/tosa/storage.h"
#include "graph/builder.h"

namespace tensorlane::tosa {

// A node that is being translated.
struct Site {
  Writer& w;
  const Node& node;
  std::function<Term(Value)> term_of;

  Term input(size_t i = 0) const { return term_of(node.inputs[i]); }
  const ElementType& element(size_t i = 0) const { return node.inputs[i].element(); }
  Term centered(size_t i = 0) const { return tosa::centered(input(i), element(i)); }
  bool is_quantized() const { return element().is_quantized(); }
  bool is_float() const { return tensorlane::is_float(element().dtype()); }

  // The element type and the shape of the output.
  const ElementType& result() const { return node.output().element(); }
  const Shape& shape() const { return node.output().shape(); }
  Term bounded(Term y) const { return tosa::bounded(y, result(), node.bounds); }
  Term requantize(Term y, FixedPoint factor) const { return tosa::requantize(y, factor, result(), node.bounds); }
};

// The operands of these are all float32, all quantized, or all plain integers. For quantized operands they may give
// nothing, and the node is then computed in float.
Term compute(const Unary& unary, const Site& site);
Term compute(const Binary& binary, const Site& site);
Term compute(const Conv2d& conv, const Site& site);
Term compute(const ConvTranspose2d& conv, const Site& site);
Term compute(const MatMul& matmul, const Site& site);
Term compute(const Pool2d& pool, const Site& site);
Term compute(const Resize& resize, const Site& site);
Term compute(const Softmax& softmax, const Site& site);
Term compute(const Reduce& reduction, const Site& site);
Term compute(const Cumsum& cumsum, const Site& site);

// These take any types.
Term translate(const Convert& convert, const Site& site);
Term translate(const ArgExtreme& extreme, const Site& site);
Term translate(const Select& choice, const Site& site);
Term translate(const Reshape& reshaping, const Site& site);
Term translate(const Transpose& transposition, const Site& site);
Term translate(const Broadcast& broadcasting, const Site& site);
Term translate(const Concat& joining, const Site& site);
Term translate(const Slice& range, const Site& site);
Term translate(const Pad& padding, const Site& site);
Term translate(const Gather& gathering, const Site& site);
Term translate(const FlatIndex& index, const Site& site);
Term translate(const Opaque& opaque, const Site& site);

// Translates an element-wise node from one quantized operand of up to 16 bits to a quantized result, by tabulating what
// the reference backend gives for each value. For other types it gives nothing.
Term tabulate(const Site& site);
// Does the same for two operands of 8 bits.
Term tabulate_pairs(const Site& site);
// Emits a TABLE of 513 points for an int16. The result is int32, and too large by 2^7.
Term interpolate_table(Term x, const Ints& points);

Term log_softmax_of_bytes(const Site& site);
Term l2_normalization_of_bytes(const Site& site);
Term quantized_binary(BinaryOp op, const Site& site);
Term compare(BinaryOp op, Term a, Term b);

}  // namespace tensorlane::tosa
