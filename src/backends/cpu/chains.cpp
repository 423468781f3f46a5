#include "backends/cpu/chains.h"

#include <algorithm>
#include <utility>

#include "backends/cpu/layers/tasks.h"
#include "backends/cpu/simd/elementwise.h"

namespace tensorlane::cpu {
namespace {

constexpr size_t kMostLinks = 8;
constexpr size_t kBlock = 1024;
constexpr size_t kBlocksInTask = 8;
// A smaller tensor stays in the cache anyway.
constexpr int64_t kLeastElements = 8192;

simd::Mapper mapper_of(const Node& node) {
  if (const auto* unary = node.as<Unary>()) return simd::mapper_for(*unary);
  return node.as<Binary>() != nullptr ? simd::mapper_for(node.as<Binary>()->op) : nullptr;
}

// A chain sees its results as a matrix, whose columns are the last axis. These are an operand's strides in it.
struct Strides {
  size_t row;
  size_t column;
};

std::optional<Strides> strides_in(Value x, Value y) {
  const auto columns = static_cast<size_t>(y.dim(-1));
  if (x.count() == y.count()) return Strides{columns * sizeof(float), sizeof(float)};
  if (x.count() == 1) return Strides{0, 0};
  if (x.count() == x.dim(-1)) return Strides{0, sizeof(float)};
  if (x.dim(-1) == 1 && x.count() * y.dim(-1) == y.count()) return Strides{sizeof(float), 0};
  return std::nullopt;
}

bool is_link(const Node& node) {
  const Value y = node.output();
  return mapper_of(node) != nullptr && y.count() >= kLeastElements && is_all(node, DType::kFloat32) &&
         std::ranges::all_of(node.inputs, [&](Value x) { return strides_in(x, y).has_value(); });
}

class Program {
 public:
  Program(const Chain& chain, Values& inputs) {
    const Value y = chain.back()->output();
    for (const Node* node : chain) {
      const auto* unary = node->as<Unary>();
      Link link{mapper_of(*node), node->bounds, unary != nullptr ? unary->alpha : 1, {}, true};
      link.operands.push_back(
          {node == chain.back() ? Place::kOutput : Place::kBlock, links_.size(), strides_in(y, y).value_or(Strides{})});
      for (const Value x : node->inputs) {
        const size_t maker = std::ranges::find(chain, x, &Node::output) - chain.begin();
        const bool is_inner = maker < chain.size();
        link.operands.push_back({is_inner ? Place::kBlock : Place::kInput, is_inner ? maker : inputs.size(),
                                 strides_in(x, y).value_or(Strides{})});
        if (!is_inner) inputs.push_back(x);
        link.is_flat &= x.count() == y.count() || x.count() == 1;
      }
      links_.push_back(std::move(link));
    }
    // Without an operand that follows the rows or the columns, the matrix may as well be one row.
    columns_ = std::ranges::all_of(links_, &Link::is_flat) ? y.count() : y.dim(-1);
    rows_ = y.count() / columns_;
    block_rows_ = std::max<size_t>(kBlock / columns_, 1);
  }

  void run(const Buffers& buffers, size_t threads) const {
    const bool is_wide = columns_ > kBlock;
    const Job::Sizes tiles{block_rows_ * (is_wide ? 1 : kBlocksInTask), kBlock * kBlocksInTask};
    run_tasks<bool>({rows_, columns_}, tiles, threads, [&](bool, size_t, const Job::Sizes& at) {
      for (size_t row = at[0]; row < std::min(at[0] + tiles[0], rows_); row += block_rows_) {
        for (size_t column = at[1]; column < std::min(at[1] + tiles[1], columns_); column += kBlock)
          run_block(buffers, row, column);
      }
    });
  }

 private:
  enum class Place : uint8_t { kInput, kBlock, kOutput };

  struct Operand {
    Place place;
    // The number of the kernel's input, or of the link that fills the block.
    size_t index;
    Strides strides;
  };

  struct Link {
    simd::Mapper mapper;
    Bounds bounds;
    float alpha;
    // The result comes first.
    std::vector<Operand> operands;
    // Whether it can take a block as one row.
    bool is_flat;
  };

  // A block is whole rows or a part of one, so its elements are contiguous.
  void run_block(const Buffers& buffers, size_t row, size_t column) const {
    alignas(kCacheLine) std::array<std::array<std::byte, kBlock * sizeof(float) + Bytes::kSlack>, kMostLinks> blocks;
    const size_t rows = std::min(block_rows_, rows_ - row);
    const size_t columns = std::min(kBlock, columns_ - column);
    for (const Link& link : links_) {
      simd::Plane plane{
          {}, {link.is_flat ? 1 : rows}, {link.is_flat ? rows * columns : columns}, link.bounds, link.alpha};
      for (size_t i = 0; i < link.operands.size(); ++i) {
        const auto [place, index, strides] = link.operands[i];
        plane.data[i] = place == Place::kBlock ? blocks[index].data()
                                               : (place == Place::kInput ? buffers.inputs[index] : buffers.outputs[0]) +
                                                     row * strides.row + column * strides.column;
        plane.rows.strides[i] = static_cast<ptrdiff_t>(strides.row);
        plane.columns.strides[i] = static_cast<ptrdiff_t>(strides.column);
      }
      link.mapper(plane);
    }
  }

  std::vector<Link> links_;
  size_t rows_;
  size_t columns_;
  size_t block_rows_;
};

}  // namespace

std::vector<Chain> find_chains(const Graph& graph, const std::vector<bool>& is_free) {
  // These two are indexed by a value's id. The count leaves out the reads of the chain that is growing.
  std::vector<int> reads = count_readers(graph);
  std::vector<const Node*> links(graph.values.size());
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    if (is_free[i] && is_link(graph.nodes[i])) links[graph.nodes[i].output().id()] = &graph.nodes[i];
  }
  std::vector<Chain> chains;
  for (size_t last = graph.nodes.size(); last-- > 0;) {
    const Value y = graph.nodes[last].output();
    if (links[y.id()] == nullptr) continue;
    // A node joins after all its readers, so the chain is in an order that can run once it is reversed.
    Chain chain{&graph.nodes[last]};
    for (size_t i = 0; i < chain.size(); ++i) {
      for (const Value x : chain[i]->inputs) {
        if (--reads[x.id()] == 0 && links[x.id()] != nullptr && x.shape() == y.shape() && chain.size() < kMostLinks)
          chain.push_back(std::exchange(links[x.id()], nullptr));
      }
    }
    for (const Node* node : chain) {
      for (const Value x : node->inputs) ++reads[x.id()];
    }
    if (chain.size() > 1) chains.emplace_back(chain.rbegin(), chain.rend());
  }
  return chains;
}

Kernel chain_kernel(const Chain& chain, Values& inputs, size_t threads) {
  return {.run = [program = Program(chain, inputs), threads](const Buffers& buffers) { program.run(buffers, threads); },
          .works_in_place = true,
          .kind = "chain"};
}

}  // namespace tensorlane::cpu
