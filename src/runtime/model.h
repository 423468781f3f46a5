#pragma once

#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "runtime/input_shapes.h"
#include "runtime/stage.h"

namespace tensorlane {

// An imported program and its compiled stages. It has no state, so sessions can share it.
class Model {
 public:
  // How many stages are kept for each place where one starts. They differ in the shapes and values that they assume.
  static constexpr size_t kStagesPerStart = 16;

  // Starts with the reference backend. If `is_exact`, its integer results are those of the format's own kernels.
  explicit Model(std::unique_ptr<Importer> importer, bool is_exact = false);

  const Importer& importer() const { return *importer_; }
  const Program& program() const { return importer_->program(); }
  // The program's signatures, with the shapes that have been replaced.
  const std::vector<Signature>& signatures() const { return signatures_; }
  // Call this before the model has a session.
  void replace_shape(const InputShape& shape) { tensorlane::replace_shape(signatures_, shape); }

  // Drops what the previous backend compiled.
  void set_backend(std::unique_ptr<Backend> backend);

  // The stage that starts at an instruction and suits the frame. It is null if lowering needs data which a cell lacks.
  // If it `may_grow`, a frame that continues a sequence gets a growing stage.
  std::shared_ptr<Stage> stage(size_t function, size_t start, Frame& frame, bool may_grow);
  bool is_exact() const { return is_exact_; }
  // Makes each instruction a stage, so that it can be timed and checked by itself.
  void go_stepwise();

  // Frees the importer, and with it the stored weights, if every run is sure to use one stage that has been compiled.
  // Returns whether it did. The model's sessions must then be replaced, and it can never lower or compile again.
  // `files` are the model's own, and those of its external data. One that runs still read much of stays in memory.
  bool release_file(const std::vector<Bytes>& files);

  // Notes that the caller keeps something for a stage, such as a device's graph.
  void watch(const std::shared_ptr<Stage>& stage) { watched_.emplace_back(stage->id, stage); }
  // Gives the id of each watched stage that has been dropped since the last call, and that no run is at.
  std::vector<size_t> take_dropped();

  Backend& backend() const { return *backend_; }
  VariableTable& variables() { return variables_; }
  size_t stages_lowered() const { return stages_lowered_; }

 private:
  // A place where stages start.
  struct Start {
    // The most recently used comes first.
    std::vector<std::shared_ptr<Stage>> stages;
    // After a sequence that could not have a growing stage, this many steps pass before the next attempt.
    size_t steps_to_wait = 0;
    size_t last_wait = 0;
  };

  std::shared_ptr<Stage> grow(size_t function, size_t start, Frame& frame);

  std::unique_ptr<Importer> importer_;
  std::vector<Signature> signatures_;
  std::unique_ptr<Backend> backend_;
  VariableTable variables_;
  // There is one for each function.
  std::vector<ReadEnds> read_ends_;
  // The key is a function and an instruction.
  std::map<std::pair<size_t, size_t>, Start> starts_;
  std::vector<std::pair<size_t, std::weak_ptr<Stage>>> watched_;
  size_t stages_lowered_ = 0;
  size_t instructions_per_stage_ = SIZE_MAX;
  bool is_exact_;
};

}  // namespace tensorlane
