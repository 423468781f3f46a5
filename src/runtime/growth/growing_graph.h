#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "backends/backend.h"
#include "runtime/frame.h"
#include "runtime/growth/caches.h"
#include "runtime/growth/unfolding.h"

namespace tensorlane {

// Runs any graph of a family. It is cut into pieces. Those that do not grow have the weights, and are compiled once.
// Those that do are a few nodes around each attention, whose kernels are bound to each step's sizes, and equal ones
// share that. Between the two, each cache is extended where it lies.
class GrowingGraph {
 public:
  // Gives null if the graphs are not of one family.
  static std::unique_ptr<GrowingGraph> make(Unfolded unfolded, int64_t last_step);

  // What the pieces of one run share.
  struct Context {
    Backend& backend;
    WritePermit& permit;
    int64_t step;
    // The multiply-adds of each piece are added to it.
    double& work;
  };

  // Gives a cell for each of the graph's outputs. The backend must be the same in each call, until `forget_compiled`.
  std::vector<Cell> run(const Context& context, std::vector<Cell> inputs);
  void forget_compiled();

 private:
  // The graph of one or more pieces.
  struct Routine {
    std::vector<Tensor> run(const Context& context, Tensors inputs);

    Graph graph;
    // This is empty if nothing grows.
    Ints slopes;
    // The graph for which the executable is.
    std::unique_ptr<Graph> bound{};
    int64_t bound_step = 0;
    double work = 0;
    std::unique_ptr<Executable> executable{};
  };

  struct Piece {
    Routine* routine;
    Values inputs;
    Values outputs;
    // If this is not null, the piece is the one node that extends it.
    const Cache* cache;
    const Node* first;
  };

  bool cut(const Graph& next);
  void add_piece(const Graph& next, const std::vector<size_t>& nodes, const Cache* cache);
  std::vector<Tensor> run_piece(const Context& context, const Piece& piece, std::vector<Tensor>& values);
  Cell extend_cache(const Context& context, const Piece& piece, const Cell& past, std::vector<Tensor>& values);

  // It is the graph of step 0.
  Graph graph_;
  std::vector<Supply> supplies_;
  std::vector<Cache> caches_;
  std::deque<Routine> routines_;
  std::vector<Piece> pieces_;
  // By a value's id, this is the last piece that reads it, or null for an output.
  std::vector<const Piece*> last_readers_;
};

}  // namespace tensorlane
