#include "runtime/growth/growing_graph.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/budget.h"
#include "graph/work.h"
#include "passes/partition.h"
#include "runtime/growth/narrowing.h"
#include "runtime/growth/sharing.h"

namespace tensorlane {
namespace {

// Pieces run in the reverse of this order, over and over.
enum Phase : uint8_t { kGrowing, kExtending, kFixed, kPhases };

bool is_family(const Probes<Graph>& graphs, int64_t last_step) {
  const auto& [first, second, last] = graphs;
  return are_alike(first, second) && are_alike(first, last) &&
         slopes_of({sizes_of(first), sizes_of(second), sizes_of(last)}, last_step);
}

Tensor tensor_of(Value x, const std::vector<Tensor>& values) {
  return x.is_constant() ? x.constant().tensor() : values[x.id()];
}

}  // namespace

std::unique_ptr<GrowingGraph> GrowingGraph::make(Unfolded unfolded, int64_t last_step) {
  Probes<Graph>& graphs = unfolded.graphs;
  for (Graph& graph : graphs) graph = narrow_to_slices(graph);
  if (!is_family(graphs, last_step)) return nullptr;
  share_equal_nodes(graphs);
  auto growing = std::make_unique<GrowingGraph>();
  growing->caches_ = find_caches(graphs[0], graphs[1]);
  const size_t sources = graphs[0].inputs.size() - unfolded.supplies.size();
  std::erase_if(growing->caches_, [&](const Cache& cache) { return cache.input >= sources; });
  for (Graph& graph : graphs) graph = with_rows_first(graph, growing->caches_);
  if (!is_family(graphs, last_step)) return nullptr;
  growing->graph_ = std::move(graphs[0]);
  growing->supplies_ = std::move(unfolded.supplies);
  for (Cache& cache : growing->caches_) cache.result = growing->graph_.outputs[cache.output].id();
  return growing->cut(graphs[1]) ? std::move(growing) : nullptr;
}

// Each node runs as late as it can. So the transposes of a cache are in the piece of the attention that reads them, and
// the pieces of all layers are equal.
bool GrowingGraph::cut(const Graph& next) {
  const auto grows = [&](Value x) { return x.shape() != next.values[x.id()].type.shape; };
  const auto cache_of = [&](const Node& node) {
    const auto cache = std::ranges::find(caches_, node.output().id(), &Cache::result);
    return cache == caches_.end() ? nullptr : &*cache;
  };
  // Phases are counted from the end. By a value's id, this has the phase of its first reader.
  std::vector<size_t> due(graph_.values.size());
  std::map<size_t, std::vector<size_t>, std::greater<>> phases;
  for (size_t i = graph_.nodes.size(); i-- > 0;) {
    const Node& node = graph_.nodes[i];
    const bool is_growing = std::ranges::any_of(node.inputs, grows) || std::ranges::any_of(node.outputs, grows) ||
                            sizes_of(node.op) != sizes_of(next.nodes[i].op);
    if (is_growing && is_sealed(node)) return false;
    const Phase kind = cache_of(node) != nullptr ? kExtending : is_growing ? kGrowing : kFixed;
    size_t phase = 0;
    for (const Value output : node.outputs) phase = std::max(phase, due[output.id()]);
    while (phase % kPhases != kind) ++phase;
    for (const Value input : node.inputs) due[input.id()] = std::max(due[input.id()], phase);
    phases[phase].push_back(i);
  }
  for (auto& [phase, nodes] : phases) {
    std::ranges::reverse(nodes);
    if (phase % kPhases != kExtending) {
      add_piece(next, nodes, nullptr);
    } else {
      for (const size_t node : nodes) add_piece(next, {node}, cache_of(graph_.nodes[node]));
    }
  }
  last_readers_.resize(graph_.values.size());
  for (const Piece& piece : pieces_) {
    for (const Value input : piece.inputs) last_readers_[input.id()] = &piece;
  }
  for (const Value output : graph_.outputs) last_readers_[output.id()] = nullptr;
  return true;
}

void GrowingGraph::add_piece(const Graph& next, const std::vector<size_t>& nodes, const Cache* cache) {
  const auto part_of = [&](const Graph& graph) {
    std::vector<const Node*> chosen;
    for (const size_t node : nodes) chosen.push_back(&graph.nodes[node]);
    return make_part(graph, chosen);
  };
  Part part = part_of(graph_);
  const Ints sizes = sizes_of(part.graph);
  Ints slopes = sizes_of(part_of(next).graph);
  if (slopes == sizes) slopes.clear();
  for (size_t i = 0; i < slopes.size(); ++i) slopes[i] -= sizes[i];
  const auto equal = std::ranges::find_if(routines_, [&](const Routine& other) {
    return !slopes.empty() && other.slopes == slopes && are_alike(other.graph, part.graph) &&
           sizes_of(other.graph) == sizes;
  });
  Routine& routine = equal != routines_.end() ? *equal : routines_.emplace_back(Routine{std::move(part.graph), slopes});
  pieces_.push_back({&routine, part.inputs, part.outputs, cache, &graph_.nodes[nodes[0]]});
}

std::vector<Tensor> GrowingGraph::Routine::run(const Context& context, Tensors inputs) {
  const int64_t step = context.step;
  if (!executable || (!slopes.empty() && step != bound_step)) {
    auto sized = slopes.empty() ? nullptr : std::make_unique<Graph>(resized(graph, slopes, step));
    // The old executable lasts until the new one has found whatever it has packed.
    executable = context.backend.compile(sized ? *sized : graph);
    bound = std::move(sized);
    bound_step = step;
    work = work_of(bound ? *bound : graph);
  }
  charge_compiled_work(work);
  charge_work(kStepsPerKernel * static_cast<double>(graph.nodes.size()));
  context.work += work;
  return executable->run_in_place(inputs, context.permit);
}

// The last reader of a value gets the only handle to it, and so may have the permit to update it in place.
std::vector<Tensor> GrowingGraph::run_piece(const Context& context, const Piece& piece, std::vector<Tensor>& values) {
  std::vector<Tensor> operands;
  operands.reserve(piece.inputs.size());
  for (const Value x : piece.inputs)
    operands.push_back(last_readers_[x.id()] == &piece ? std::exchange(values[x.id()], {}) : values[x.id()]);
  return piece.routine->run(context, operands);
}

void GrowingGraph::forget_compiled() {
  for (Routine& routine : routines_) routine.executable = nullptr;
}

Cell GrowingGraph::extend_cache(const Context& context, const Piece& piece, const Cell& past,
                                std::vector<Tensor>& values) {
  const Node& node = *piece.first;
  const size_t axis = piece.cache->axis;
  const int64_t length = past.tensor.shape()[axis];
  const Tensor rows = tensor_of(node.inputs[1], values);
  Cell present{.tensor = {past.tensor.type, {}}};
  present.tensor.type.shape[axis] += rows.shape()[0];
  present.rows = extend(past.rows ? past.rows : store_of(past.tensor.bytes), past.tensor.type, axis, rows.bytes);
  const auto first_rows = [&](int64_t count) {
    TensorType type = rows.type;
    type.shape[0] = count;
    return Tensor{type, present.rows->bytes.slice(0, type.byte_size())};
  };
  // If a sequence of the batch is shorter than the cache, its new rows do not go at the end.
  const auto is_short = [&](double count) { return count != static_cast<double>(length); };
  if (node.as<Append>() != nullptr && std::ranges::any_of(read_reals(tensor_of(node.inputs[2], values)), is_short)) {
    values[node.inputs[0].id()] = first_rows(length);
    present.rows = store_of(run_piece(context, piece, values)[0].bytes, axis);
  }
  values[node.output().id()] = first_rows(present.tensor.shape()[axis]);
  return present;
}

std::vector<Cell> GrowingGraph::run(const Context& context, std::vector<Cell> inputs) {
  std::vector<Tensor> values(graph_.values.size());
  std::vector<bool> is_cache(inputs.size());
  for (const Cache& cache : caches_) is_cache[cache.input] = true;
  for (size_t i = 0; i < graph_.inputs.size(); ++i) {
    if (i < inputs.size() && is_cache[i]) continue;
    values[graph_.inputs[i].id()] =
        i < inputs.size() ? std::exchange(inputs[i], {}).data() : supplies_[i - inputs.size()].at(context.step);
  }
  std::vector<Cell> outputs(graph_.outputs.size());
  for (const Piece& piece : pieces_) {
    if (piece.cache != nullptr) {
      outputs[piece.cache->output] = extend_cache(context, piece, inputs[piece.cache->input], values);
    } else {
      std::vector<Tensor> results = run_piece(context, piece, values);
      for (size_t i = 0; i < results.size(); ++i) values[piece.outputs[i].id()] = std::move(results[i]);
    }
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Value y = graph_.outputs[i];
    if (y.is_constant()) {
      outputs[i] = {.tensor = {y.type(), {}}, .constant = y.constant().data};
    } else if (!outputs[i].rows) {
      outputs[i].tensor = values[y.id()];
    }
  }
  return outputs;
}

}  // namespace tensorlane
