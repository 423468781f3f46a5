// StableHLO's gather and scatter. Both address windows of an operand, whose starts a tensor of indices lists. A "batch"
// of those windows is the gather's result, and the scatter's updates.
#include <algorithm>

#include "base/budget.h"
#include "formats/tflite/lowering.h"
#include "formats/tflite/operators/stablehlo.h"
#include "ops/indexing.h"
#include "ops/padding.h"

namespace tensorlane::tflite {
namespace {

// The axes of a tensor of some rank that are not listed. Throws unless the listed ones are its axes, each once.
Ints other_axes(const Ints& axes, size_t rank) {
  Ints others = iota(rank);
  for (const int64_t axis : axes) {
    if (std::erase(others, axis) == 0) invalid(axes, " are not distinct axes of a tensor that has ", rank);
  }
  return others;
}

// An operator's dimension numbers.
struct Layout {
  // The batch's axes that lie within a window.
  Ints window_axes;
  // The operand's axes along which a window has one element, and which the batch leaves out.
  Ints dropped_axes;
  // The operand's axis for each coordinate of a start.
  Ints indexed_axes;
  // The indices' axis that runs over the coordinates of a start.
  int64_t coordinate_axis;
};

// The windows as rows of a transposed operand. Its first axes are addressed, and windows cover the others whole.
struct Rows {
  // The transposition of the operand.
  Ints operand_order;
  // The sizes of the operand and of a window, along the addressed axes.
  Shape sizes;
  Shape window;
  // The windows' starts, as [windows, 1, addressed axes].
  Value starts;
  // The transposition that puts the batch in the order of the rows, and the shape which it then has.
  Ints batch_order;
  Shape batch_shape;
};

Rows find_rows(Builder& b, const Shape& operand, Value indices, const Layout& layout, const Shape& window) {
  if (indices.dtype() != DType::kInt64) indices.require_dtype(DType::kInt32);
  if (layout.coordinate_axis == std::ssize(indices.shape())) indices = b.expand_dims(indices, -1);
  const Ints listing = other_axes({layout.coordinate_axis}, indices.rank());
  const Ints kept = other_axes(layout.dropped_axes, operand.size());
  Ints addressed = layout.indexed_axes;
  for (const int64_t axis : other_axes(layout.indexed_axes, operand.size())) {
    if (window[axis] != operand[axis]) addressed.push_back(axis);
  }
  Rows rows{joined(addressed, other_axes(addressed, operand.size())),
            permuted(operand, addressed),
            permuted(window, addressed),
            {},
            other_axes(layout.window_axes, listing.size() + kept.size()),
            permuted(indices.shape(), listing)};
  if (layout.window_axes.size() != kept.size() ||
      indices.dim(layout.coordinate_axis) != std::ssize(layout.indexed_axes))
    invalid("its dimension numbers do not suit ", operand, " and the indices ", indices.shape());
  const Value starts = b.reshape(b.transpose(indices, joined(listing, {layout.coordinate_axis})),
                                 {element_count(rows.batch_shape), 1, std::ssize(layout.indexed_axes)});
  rows.starts = fit_axis(b, starts, -1, std::ssize(addressed));
  for (const int64_t axis : rows.operand_order) {
    const auto found = std::ranges::find(kept, axis);
    const bool is_kept = found != kept.end();
    if (window[axis] < 0 || window[axis] > operand[axis] || (!is_kept && window[axis] != 1))
      invalid("windows of ", window, " do not suit ", operand);
    if (!is_kept) continue;
    rows.batch_order.push_back(layout.window_axes[found - kept.begin()]);
    rows.batch_shape.push_back(window[axis]);
  }
  return rows;
}

// Keeps each coordinate from `least` to its limit less its margin.
Value clamp_coordinates(Builder& b, Value coordinates, const Ints& least, Ints limits, const Ints& margins) {
  for (size_t axis = 0; axis < limits.size(); ++axis) limits[axis] -= margins[axis];
  const auto bound = [&](const Ints& values) { return b.convert(b.indices(values), coordinates.element()); };
  return b.convert(b.binary(BinaryOp::kMax, b.binary(BinaryOp::kMin, coordinates, bound(limits)), bound(least)),
                   DType::kInt32);
}

// Gives the coordinates of every row, as [windows, rows of a window, addressed axes].
Value add_offsets(Builder& b, Value starts, const Shape& window) {
  const Shape shape{element_count(window), std::ssize(window)};
  if (shape[0] == 1) return starts;
  charge_work(8 * static_cast<double>(element_count(shape)));
  const Ints strides = strides_of(window);
  Ints offsets = iota(element_count(shape));
  for (int64_t& offset : offsets) offset = offset / shape[1] / strides[offset % shape[1]] % window[offset % shape[1]];
  return b.add(starts, b.reshape(b.indices(offsets), shape));
}

// A start is moved so that its window fits.
Value gather(Builder& b, const Operator& op) {
  const auto& options = op.options<fb::StablehloGatherOptions>();
  const Value x = op.input(0);
  const Layout layout{ints_of(options.offset_dims()), ints_of(options.collapsed_slice_dims()),
                      ints_of(options.start_index_map()), options.index_vector_dim()};
  const Rows rows = find_rows(b, x.shape(), op.input(1), layout, read_sizes(options.slice_sizes(), x.rank()));
  const Value starts = clamp_coordinates(b, rows.starts, Ints(rows.sizes.size()), rows.sizes, rows.window);
  const Value y = gather_nd(b, b.transpose(x, rows.operand_order), add_offsets(b, starts, rows.window));
  return b.transpose(b.reshape(y, rows.batch_shape), inverse_of(rows.batch_order));
}

// An element that falls outside the operand is left out.
Value scatter(Builder& b, const Operator& op) {
  const auto& options = op.options<fb::StablehloScatterOptions>();
  const std::optional<ReduceOp> reduction = read_reduction(op, options.update_computation_subgraph_index());
  const Value x = op.input(0);
  const Value updates = b.reinterpret(op.input(2).require_dtype(x.dtype()), x.element());
  const Layout layout{ints_of(options.update_window_dims()), ints_of(options.inserted_window_dims()),
                      ints_of(options.scatter_dims_to_operand_dims()), options.index_vector_dim()};
  if (x.count() == 0) return x;
  const Ints kept = other_axes(layout.dropped_axes, x.rank());
  Shape window(x.rank(), 1);
  for (size_t i = 0; i < std::min(kept.size(), layout.window_axes.size()); ++i)
    window[kept[i]] = updates.dim(layout.window_axes[i]);
  const Rows rows = find_rows(b, x.shape(), op.input(1), layout, window);
  const Value batch = b.transpose(updates, rows.batch_order).require_shape(rows.batch_shape);

  // The starts are first brought near the operand, so that adding the offsets cannot overflow.
  const size_t count = rows.sizes.size();
  Ints least = rows.window;
  for (int64_t& size : least) size = -size;
  const Value wanted = add_offsets(b, clamp_coordinates(b, rows.starts, least, rows.sizes, Ints(count)), rows.window);
  const Value nearest = clamp_coordinates(b, wanted, Ints(count), rows.sizes, Ints(count, 1));
  const Value is_inside = b.reduce(ReduceOp::kMin, b.binary(BinaryOp::kEqual, wanted, nearest), {-1}, false);
  const Value targets =
      b.select(is_inside, b.flat_index(nearest, {rows.sizes, strides_of(rows.sizes)}), b.scalar(-1, DType::kInt32));

  const Value operand = b.transpose(x, rows.operand_order);
  const Value table = b.reshape(operand, {element_count(rows.sizes), -1});
  const Value y = b.scatter(table, table.shape(), targets, b.reshape(batch, joined(targets.shape(), {table.dim(1)})),
                            {reduction, true});
  return b.transpose(b.reshape(y, operand.shape()), inverse_of(rows.operand_order));
}

constexpr auto kOperators = std::to_array<Lowering>({
    {Code::STABLEHLO_GATHER, gather},
    {Code::STABLEHLO_SCATTER, scatter},
});

}  // namespace

Family stablehlo_indexing_operators() { return kOperators; }

}  // namespace tensorlane::tflite
