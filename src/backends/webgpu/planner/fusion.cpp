// Goes through the nodes in order. An element-wise node joins the last kernel that it reads from, if each of that
// kernel's threads holds the elements that the node needs. Otherwise it is inlined while that is cheap.
#include "backends/webgpu/planner/fusion.h"

#include <algorithm>
#include <set>
#include <utility>

#include "backends/webgpu/planner/elements.h"
#include "backends/webgpu/planner/legalize.h"
#include "base/error.h"
#include "graph/builder.h"
#include "graph/work.h"

namespace tensorlane::webgpu {
namespace {

// A cost counts the loads and the operations for one element. These are the most that is inlined: into one reader,
// into several, into a kernel that reads each element once for each tile, and into one that reads it for each tap.
constexpr int kMostForOneReader = 64;
constexpr int kMostForReaders = 4;
constexpr int kMostForTiles = 5;
constexpr int kMostForTaps = 3;
// These bound the length of a shader, its workgroup memory, and the depth of the planner's recursion.
constexpr size_t kMostMembers = 64;
constexpr int kMostReductions = 4;
constexpr int kMostNesting = 24;
// Beyond these, the workgroups would repeat more than a dispatch costs.
constexpr int64_t kLongestPrologue = 8192;
constexpr double kMostWorkWithPrologue = 0x1p22;

// What it takes to compute one element of some values from those that are in memory.
struct Needs {
  std::vector<std::pair<Value, Index>> loads;
  std::set<size_t> sources;
  int cost = 0;
};

bool is_view(const Node& node) {
  if (node.as<Convert>() != nullptr) {
    const Value x = node.inputs[0];
    return size_of(x.dtype()) <= size_of(node.output().dtype()) && !node.output().element().is_quantized();
  }
  return node.as<Unary>() == nullptr && node.as<Binary>() == nullptr && node.as<Select>() == nullptr;
}

bool has_taps(const Node& node) {
  return node.as<Pool2d>() != nullptr ||
         (node.as<MatMul>() == nullptr && has_weights(node.op) && node.inputs[1].dim(1) * node.inputs[1].dim(2) > 1);
}

class Fusion {
 public:
  Fusion(const Stage& stage, const Adapter& adapter)
      : graph_(stage.graph),
        adapter_(adapter),
        schedule_(stage),
        readers_(graph_.values.size()),
        is_output_(readers_.size()),
        depths_(readers_.size()) {
    for (const Node& node : graph_.nodes) {
      for (const Value x : node.inputs) {
        if (readers_[x.id()].empty() || readers_[x.id()].back() != &node) readers_[x.id()].push_back(&node);
      }
    }
    for (const Value output : graph_.outputs) is_output_[schedule_.storage_of(output).id()] = true;
  }

  Schedule run() && {
    for (const Node& node : graph_.nodes) {
      current_ = &node;
      located(node.label, [&] { leads_kernel(node) ? place_leader(node) : place_follower(node); });
    }
    for (size_t kernel = 0; kernel < schedule_.kernels.size(); ++kernel) try_as_prologue(static_cast<int>(kernel));
    return std::move(schedule_);
  }

 private:
  int& home(Value value) { return schedule_.homes[value.id()]; }

  // Without an index, it takes any element of each value.
  Needs needs_of(const Values& values, const Index* index = nullptr) const {
    Shader shader(adapter_);
    std::vector<Check> checks;
    Elements elements(shader, schedule_, static_cast<int>(schedule_.kernels.size()), is_output_, checks);
    for (const Value value : values) elements.at(value, index != nullptr ? *index : Index("i", value.count()));
    Needs needs{elements.loads(), {}, elements.operations() + static_cast<int>(elements.loads().size())};
    for (const auto& [value, position] : needs.loads) needs.sources.insert(value.id());
    return needs;
  }

  // Gives operands kernels of their own, until the node's kernel has buffers left for its result and the status.
  Needs fit_buffers(const Node& node) {
    for (;;) {
      Needs needs = leads_kernel(node) ? needs_of(node.inputs) : needs_of({node.output()});
      if (std::ssize(needs.sources) + 2 <= adapter_.max_storage_buffers) return needs;
      const auto breadth = [&](Value x) { return needs_of({x}).sources.size(); };
      const Value widest = *std::ranges::max_element(node.inputs, {}, breadth);
      if (breadth(widest) < 2) unsupported("it needs more storage buffers than the GPU has");
      start_kernel(*schedule_.producers[widest.id()], needs_of({widest}));
    }
  }

  void start_kernel(const Node& node, const Needs& needs) {
    home(node.output()) = static_cast<int>(schedule_.kernels.size());
    schedule_.kernels.push_back({{&node}, {}});
    sources_.push_back(needs.sources);
  }

  void place_leader(const Node& node) {
    const bool reduces = node.as<Reduce>() != nullptr;
    const int most = has_taps(node) ? kMostForTaps : kMostForTiles;
    for (const Value operand : node.inputs) {
      const Value x = schedule_.storage_of(operand);
      // An attention's mask is read once.
      if (reduces || home(x) != Schedule::kInlined || schedule_.is_fixed(x) ||
          (node.inputs.size() > 3 && operand == node.inputs[3]))
        continue;
      if (const Needs needs = needs_of({x}); needs.cost > most) start_kernel(*schedule_.producers[x.id()], needs);
    }
    const Needs needs = fit_buffers(node);
    // A reduction may also join one beside it, as the least of a row joins its largest.
    if (!reduces || !try_joining(node, static_cast<int>(schedule_.kernels.size()) - 1, needs))
      start_kernel(node, needs);
  }

  void place_follower(const Node& node) {
    const Value y = node.output();
    const Needs needs = fit_buffers(node);
    const bool must_store = is_output_[y.id()] || schedule_.can_fail(node);
    int& depth = depths_[y.id()];
    for (const Value x : node.inputs) depth = std::max(depth, home(x) == Schedule::kInlined ? depths_[x.id()] + 1 : 0);
    const bool is_shared = readers_[y.id()].size() > 1 && !schedule_.is_fixed(y) && !is_far_larger(y, needs);
    const bool may_inline =
        !must_store && depth < kMostNesting && needs.cost <= (is_shared ? kMostForReaders : kMostForOneReader);
    if (may_inline && (is_view(node) || schedule_.is_fixed(y))) return;
    int last = Schedule::kGiven;
    for (const size_t source : needs.sources) last = std::max(last, schedule_.homes[source]);
    if (!try_joining(node, last, needs) && !may_inline) start_kernel(node, needs);
  }

  // Storing such a value would cost more than computing it again.
  static bool is_far_larger(Value value, const Needs& needs) {
    return std::ranges::all_of(needs.loads, [&](const auto& load) { return load.first.count() < value.count() / 64; });
  }

  bool try_joining(const Node& node, int kernel, const Needs& needs) {
    if (kernel < 0) return false;
    auto& members = schedule_.kernels[kernel].members;
    if (members.size() == kMostMembers || !is_aligned(node, kernel)) return false;
    std::set<size_t> sources = sources_[kernel];
    for (const size_t source : needs.sources) {
      if (schedule_.homes[source] != kernel) sources.insert(source);
    }
    members.push_back(&node);
    home(node.output()) = kernel;
    if (has_buffers_for(sources, kernel)) {
      sources_[kernel] = std::move(sources);
      return true;
    }
    members.pop_back();
    home(node.output()) = Schedule::kInlined;
    return false;
  }

  bool has_buffers_for(const std::set<size_t>& sources, int kernel) {
    const auto stores = std::ranges::count_if(schedule_.kernels[kernel].members, [&](const Node* member) {
      return schedule_.can_fail(*member) || may_leave(member->output(), kernel);
    });
    return std::ssize(sources) + stores + 1 <= adapter_.max_storage_buffers;
  }

  // Whether anything outside the kernel reads the value, or may yet.
  bool may_leave(Value value, int kernel) {
    return is_output_[value.id()] || std::ranges::any_of(readers_[value.id()], [&](const Node* reader) {
             const int place = home(reader->output());
             return reader > current_ ||
                    (place == Schedule::kInlined ? may_leave(reader->output(), kernel) : place != kernel);
           });
  }

  // Adds the nodes in other kernels that read the value, by themselves or through inlined nodes.
  void find_outer_readers(Value value, int kernel, std::set<const Node*>& seen, std::vector<const Node*>& found) {
    for (const Node* reader : readers_[value.id()]) {
      const int place = home(reader->output());
      if (place == kernel || !seen.insert(reader).second) continue;
      place == Schedule::kInlined ? find_outer_readers(reader->output(), kernel, seen, found) : found.push_back(reader);
    }
  }

  // The range or the norm of a short operand costs less in each workgroup of its one product than as a dispatch.
  void try_as_prologue(int kernel) {
    auto& members = schedule_.kernels[kernel].members;
    const Node& leader = *members[0];
    if (leader.as<Reduce>() == nullptr || leader.output().count() > 1 || leader.inputs[0].count() > kLongestPrologue)
      return;
    std::set<const Node*> seen;
    std::vector<const Node*> found;
    for (const Node* member : members) {
      if (is_output_[member->output().id()] || schedule_.can_fail(*member)) return;
      find_outer_readers(member->output(), kernel, seen, found);
    }
    if (found.size() != 1 || !has_weights(found[0]->op) || is_depthwise(*found[0]) ||
        work_of(*found[0]) > kMostWorkWithPrologue)
      return;
    const int target = home(found[0]->output());
    Kernel& product = schedule_.kernels[target];
    std::set<size_t> sources = sources_[target];
    std::erase_if(sources, [&](size_t source) { return schedule_.homes[source] == kernel; });
    sources.insert(sources_[kernel].begin(), sources_[kernel].end());
    if (!product.prologue.empty() || !has_buffers_for(sources, target)) return;
    for (const Node* member : std::exchange(members, {})) {
      home(member->output()) = Schedule::kInlined;
      if (member->as<Reduce>() != nullptr) product.prologue.push_back(member);
    }
  }

  // Whether the node reads of the kernel's members only the elements that the same thread computes. A kernel that
  // reduces has two kinds of member: those like its rows, and those with one element for each row.
  bool is_aligned(const Node& node, int kernel) {
    const auto& members = schedule_.kernels[kernel].members;
    const Node& leader = *members[0];
    const bool reduces = node.as<Reduce>() != nullptr;
    Index element("i", leader.output().count());
    Index row = element;
    int64_t count = leader.output().count();
    if (leader.as<Reduce>() != nullptr) {
      const auto [outer, size, inner] = leader.inputs[0].dims<3>();
      element = (Index("o", outer) * size + Index("s", size)) * inner + Index("i", inner);
      row = Index("o", outer) * inner + Index("i", inner);
      count *= size;
    }
    const auto is_reduction = [](const Node* member) { return member->as<Reduce>() != nullptr; };
    if (reduces && (!is_reduction(&leader) || node.inputs[0].shape() != leader.inputs[0].shape() ||
                    std::ranges::count_if(members, is_reduction) == kMostReductions))
      return false;
    const Value read = reduces ? node.inputs[0] : node.output();
    if (read.count() != count && read.count() != leader.output().count()) return false;
    const auto own_index = [&](Value value) { return value.count() == count ? &element : &row; };
    return std::ranges::all_of(needs_of({read}, own_index(read)).loads, [&](const auto& load) {
      return home(load.first) != kernel || load.second == *own_index(load.first);
    });
  }

  const Graph& graph_;
  const Adapter& adapter_;
  Schedule schedule_;
  const Node* current_ = nullptr;
  // For each kernel, the ids of what it loads.
  std::vector<std::set<size_t>> sources_;
  // These three are indexed by a value's id. A depth counts the inlined nodes below one.
  std::vector<std::vector<const Node*>> readers_;
  std::vector<bool> is_output_;
  std::vector<int> depths_;
};

}  // namespace

Schedule fuse(const Stage& stage, const Adapter& adapter) { return Fusion(stage, adapter).run(); }

}  // namespace tensorlane::webgpu
