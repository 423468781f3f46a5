#include "runtime/model.h"

#include <algorithm>

#include "backends/reference/reference.h"

namespace tensorlane {

Model::Model(std::unique_ptr<Importer> importer, bool is_exact)
    : importer_(std::move(importer)),
      backend_(reference::make_backend(is_exact ? reference::evaluate_exactly : reference::evaluate)),
      is_exact_(is_exact) {
  for (const Function& function : program().functions) read_ends_.push_back(find_read_ends(function));
}

void Model::set_backend(std::unique_ptr<Backend> backend) {
  for (const auto& [start, stages] : stages_) {
    for (const auto& stage : stages) {
      stage->executable = nullptr;
      if (!stage->placement) continue;
      for (Placement::Entry& entry : stage->placement->entries) entry.executable = nullptr;
    }
  }
  backend_ = std::move(backend);
}

std::shared_ptr<Stage> Model::stage(size_t function, size_t start, Frame& frame) {
  auto& stages = stages_[{function, start}];
  const auto found = std::ranges::find_if(stages, [&](const auto& stage) {
    return std::ranges::all_of(stage->guards, [&](const Guard& guard) { return guard.holds(frame); });
  });
  if (found != stages.end()) {
    std::rotate(stages.begin(), found, found + 1);
    return stages.front();
  }
  std::shared_ptr<Stage> stage =
      lower_stage(*importer_, function, read_ends_[function], start, frame, instructions_per_stage_, is_exact_);
  if (!stage) return nullptr;
  stage->id = ++stages_lowered_;
  if (stages.size() == kStagesPerStart) stages.pop_back();
  stages.insert(stages.begin(), stage);
  return stage;
}

std::vector<size_t> Model::take_dropped() {
  std::vector<size_t> dropped;
  std::erase_if(watched_, [&](const auto& entry) {
    if (entry.second.expired()) dropped.push_back(entry.first);
    return entry.second.expired();
  });
  return dropped;
}

void Model::go_stepwise() {
  stages_.clear();
  instructions_per_stage_ = 1;
}

}  // namespace tensorlane
