#include "backends/reference/movement.h"

#include <cstring>
#include <numeric>
#include <utility>

#include "backends/reference/kernels.h"

namespace tensorlane::reference {
namespace {

// The most elements in the row that padding is copied from.
constexpr int64_t kMaxPaddingRun = 4096;

// Short runs are copied in pieces of a fixed size, the last of which may overlap, since a call of memcpy costs more
// than they do.
template <size_t kPiece>
void copy_plane(const LoopNest& nest, size_t run, const std::byte* from, std::byte* to) {
  const auto [count, strides] = nest.columns;
  for (ptrdiff_t row = 0; std::cmp_less(row, nest.rows.size); ++row) {
    // One stride past the last column might not fit 32 bits, so offsets are multiplied out and not accumulated.
    for (ptrdiff_t column = 0; std::cmp_less(column, count); ++column) {
      const ptrdiff_t source = row * nest.rows.strides[0] + column * strides[0];
      const ptrdiff_t target = row * nest.rows.strides[1] + column * strides[1];
      if constexpr (kPiece == 0) {
        std::memcpy(to + target, from + source, run);
      } else {
        for (size_t i = 0; i + kPiece < run; i += kPiece) std::memcpy(to + target + i, from + source + i, kPiece);
        std::memcpy(to + target + run - kPiece, from + source + run - kPiece, kPiece);
      }
    }
  }
}

auto copier_for(size_t run) {
  if (run > 256) return copy_plane<0>;
  if (run >= 16) return copy_plane<16>;
  if (run >= 8) return copy_plane<8>;
  return run >= 4 ? copy_plane<4> : copy_plane<1>;
}

}  // namespace

Movement::Movement(const Op& op, const std::vector<Shape>& inputs, const TensorType& output)
    : element_size_(size_of(output.dtype())) {
  Region from = region_at(inputs[0]);
  Region to = region_at(output.shape);
  if (const auto* concat = std::get_if<Concat>(&op)) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      add(i, inputs[i], region_at(inputs[i]), to);
      to.start += inputs[i][concat->axis] * to.strides[concat->axis];
    }
    return;
  }
  if (const auto* pad = std::get_if<Pad>(&op)) {
    add_padding(*pad, inputs[0], output);
    add(0, inputs[0], from, region_at(output.shape, pad->before));
    return;
  }
  if (const auto* slice = std::get_if<Slice>(&op)) {
    from = region_at(inputs[0], slice->starts);
    for (size_t axis = 0; axis < from.strides.size(); ++axis) from.strides[axis] *= slice->strides[axis];
  } else if (const auto* transpose = std::get_if<Transpose>(&op)) {
    const Ints strides = std::exchange(from.strides, {});
    for (const int64_t axis : transpose->permutation) from.strides.push_back(strides[axis]);
  } else {
    from.strides = broadcast_strides(inputs[0], output.shape);
  }
  add(0, output.shape, from, to);
}

Movement::Movement(const Shape& input, const Ints& position, const TensorType& output)
    : element_size_(size_of(output.dtype())) {
  add(0, input, region_at(input), region_at(output.shape, position));
}

Movement::Region Movement::region_at(const Shape& shape, const Ints& position) {
  const Ints strides = strides_of(shape);
  return {std::inner_product(position.begin(), position.end(), strides.begin(), int64_t{0}), strides};
}

void Movement::add(std::optional<size_t> input, Shape shape, Region from, Region to) {
  if (element_count(shape) == 0) return;
  // The last axes that are contiguous on both sides make one run. Padding is the same everywhere, so it counts as
  // contiguous.
  int64_t run = 1;
  const auto continues = [&] {
    return to.strides.back() == run && (input ? from.strides.back() == run : run * shape.back() <= kMaxPaddingRun);
  };
  while (!shape.empty() && (shape.back() == 1 || continues())) {
    run *= shape.back();
    for (Ints* list : {&shape, &from.strides, &to.strides}) list->pop_back();
  }
  const auto in_bytes = [&](int64_t count) {
    return static_cast<ptrdiff_t>(count * static_cast<int64_t>(element_size_));
  };
  copies_.push_back({input, in_bytes(from.start), in_bytes(to.start), static_cast<size_t>(in_bytes(run)),
                     LoopNest(shape, {{from.strides, element_size_}, {to.strides, element_size_}})});
}

// Each axis adds two slabs of padding, within what the axes before it have left.
void Movement::add_padding(const Pad& pad, const Shape& input, const TensorType& output) {
  Shape slab = output.shape;
  Ints corner(slab.size());
  const Region nowhere{0, corner};
  for (size_t axis = 0; axis < slab.size(); ++axis) {
    slab[axis] = pad.before[axis];
    add(std::nullopt, slab, nowhere, region_at(output.shape, corner));
    slab[axis] = pad.after[axis];
    corner[axis] = pad.before[axis] + input[axis];
    add(std::nullopt, slab, nowhere, region_at(output.shape, corner));
    slab[axis] = input[axis];
    corner[axis] = pad.before[axis];
  }
  size_t longest = 0;
  for (const Copy& copy : copies_) longest = std::max(longest, copy.run);
  const Tensor value = Tensor::filled(output.element, pad.value);
  padding_ = Bytes::uninitialized(longest);
  for (size_t i = 0; i < longest; ++i) padding_.data()[i] = value.bytes.data()[i % element_size_];
}

void Movement::run(std::span<std::byte* const> inputs, std::byte* output) const {
  for (const Copy& copy : copies_) {
    const std::byte* from = copy.input ? inputs[*copy.input] + copy.from : padding_.data();
    const auto copier = copier_for(copy.run);
    for (size_t plane = 0; plane < copy.nest.planes(); ++plane) {
      const Offsets start = copy.nest.start_of(plane);
      copier(copy.nest, copy.run, from + start[0], output + copy.to + start[1]);
    }
  }
}

void move_elements(const Op& op, const KernelCall& call) {
  std::vector<Shape> shapes;
  std::vector<std::byte*> data;
  for (const Tensor& input : call.inputs) {
    shapes.push_back(input.shape());
    data.push_back(input.bytes.data());
  }
  Movement(op, shapes, call.output().type).run(data, call.output().bytes.data());
}

void compute(const Reshape& /*reshape*/, const KernelCall& call) {
  std::memcpy(call.output().bytes.data(), call.input().bytes.data(), call.output().bytes.size());
}

Ints update_position(const Shape& whole, const Shape& update, const Tensor& starts) {
  Ints position = read_integers(starts);
  for (size_t axis = 0; axis < position.size(); ++axis)
    position[axis] = std::clamp<int64_t>(position[axis], 0, whole[axis] - update[axis]);
  return position;
}

void compute(const UpdateSlice& /*update*/, const KernelCall& call) {
  const Tensor& update = call.inputs[1];
  const Tensor& y = call.output();
  const Ints position = update_position(y.shape(), update.shape(), call.inputs[2]);
  if (y.bytes.data() != call.input().bytes.data())
    std::memcpy(y.bytes.data(), call.input().bytes.data(), y.bytes.size());
  std::byte* const source = update.bytes.data();
  Movement(update.shape(), position, y.type).run({&source, 1}, y.bytes.data());
}

}  // namespace tensorlane::reference
