// Variables and hash tables. A resource is the number of a variable. A table has its keys in that variable, and its
// values in the next.
#include <algorithm>

#include "formats/tflite/lowering.h"
#include "numerics/order.h"

namespace tensorlane::tflite {
namespace {

Value handle(Builder& b, const Operator& op, size_t variable) {
  return b.broadcast(b.scalar(static_cast<double>(variable), DType::kInt32),
                     Shape(op.declared_output().shape.size(), 1));
}

Value var_handle(Builder& b, const Operator& op) {
  const auto& options = op.options<fb::VarHandleOptions>();
  return handle(b, op,
                op.scope().variable(quote(string_of(options.container())) + string_of(options.shared_name()), {}));
}

Value read_variable(Builder& /*b*/, const Operator& op) { return op.scope().load(op.integer(0)); }

// A variable is stored without a scale, since each reader has its own. All assignments then leave the same type, which
// one stage serves.
Values assign_variable(Builder& b, const Operator& op) {
  const size_t variable = op.integer(0);
  op.scope().store(variable, b.reinterpret(op.input(1), op.input(1).dtype()));
  return {};
}

Value hashtable(Builder& b, const Operator& op) {
  const int32_t id = op.options<fb::HashtableOptions>().table_id();
  const size_t keys = op.scope().variable(text("keys ", id), {});
  op.scope().variable(text("values ", id), {});
  return handle(b, op, keys);
}

// Only a table's first import counts, and only the first value of a key. Keys are kept in descending order.
Values hashtable_import(Builder& b, const Operator& op) {
  Host& host = op.scope().interpret();
  const size_t table = op.integer(0);
  if (host.is_assigned(table)) return {};
  const Value keys = b.reshape(op.input(1), {-1});
  const Value values = b.reshape(op.input(2), keys.shape());
  const Ints numbers = read_integers(op.known(1));
  Ints order = descending_order(numbers, numbers.size());
  const auto repeats = std::ranges::unique(order, {}, [&](int64_t i) { return numbers[i]; });
  order.erase(repeats.begin(), repeats.end());
  op.scope().store(table, b.gather(keys, b.indices(order), 0));
  op.scope().store(table + 1, b.gather(values, b.indices(order), 0));
  return {};
}

Value hashtable_size(Builder& b, const Operator& op) {
  Host& host = op.scope().interpret();
  const size_t table = op.integer(0);
  const int64_t size = host.is_assigned(table) ? op.scope().load(table).count() : 0;
  return b.constant(Tensor::of_integers({DType::kInt64, {1}}, {&size, 1}));
}

template <class Key>
void find_all(Tensors in, Tensors out) {
  const std::span<const Key> keys = in[0].bytes.as<Key>();
  const size_t size = size_of(out[0].dtype());
  std::byte* to = out[0].bytes.data();
  for (const Key key : in[2].bytes.as<Key>()) {
    const auto found = std::ranges::lower_bound(keys, key, std::greater());
    const bool hit = found != keys.end() && *found == key;
    to = std::copy_n(hit ? in[1].bytes.data() + (found - keys.begin()) * size : in[3].bytes.data(), size, to);
  }
}

Value hashtable_find(Builder& b, const Operator& op) {
  const size_t table = op.integer(0);
  const Value keys = op.scope().load(table);
  const Value values = op.scope().load(table + 1).require_shape(keys.shape());
  const Value wanted = op.input(1).require_dtype(keys.dtype());
  const Value fallback = b.slice_axis(b.reshape(op.input(2).require_dtype(values.dtype()), {-1}), 0, 0, 1);
  if (keys.dtype() != DType::kString) keys.require_dtype(DType::kInt64);
  return b.opaque_one({keys, values, wanted, fallback}, {values.element(), wanted.shape()},
                      keys.dtype() == DType::kString ? find_all<uint32_t> : find_all<int64_t>);
}

constexpr auto kOperators = std::to_array<Lowering>({
    Lowering(Code::ASSIGN_VARIABLE, assign_variable).stateful(),
    {Code::HASHTABLE, hashtable},
    {Code::HASHTABLE_FIND, hashtable_find},
    Lowering(Code::HASHTABLE_IMPORT, hashtable_import).stateful(),
    {Code::HASHTABLE_SIZE, hashtable_size},
    {Code::READ_VARIABLE, read_variable},
    {Code::VAR_HANDLE, var_handle},
});

}  // namespace

Family resource_operators() { return kOperators; }

}  // namespace tensorlane::tflite
