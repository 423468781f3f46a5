#include "runtime/model.h"

#include <algorithm>

#include "backends/reference/reference.h"
#include "base/error.h"
#include "runtime/growth/growth.h"

namespace tensorlane {
namespace {

// What is left of an importer without its file: the outline of its program.
class ReleasedImporter : public Importer {
 public:
  explicit ReleasedImporter(const Program& program) {
    program_.functions = program.functions;
    program_.signatures = program.signatures;
    for (Function& function : program_.functions) {
      for (ConstantTensor& constant : function.constants) constant = {};
    }
  }

  const Program& program() const override { return program_; }
  std::string label(size_t /*function*/, size_t instruction) const override { return text("#", instruction); }
  void lower(size_t /*function*/, size_t /*instruction*/, Scope& /*scope*/) const override {
    fail(ErrorCode::kBackendFailed, "the model's file has been released");
  }

 private:
  Program program_;
};

// Whether the stage does the whole of the function, for any data, without reading the file through anything but its
// graph's constants. The kernel of an opaque node may point into the file, and a loop's body has constants of its own.
bool stands_alone(const Stage& stage, const Function& function) {
  for (const Guard& guard : stage.guards) {
    if (guard.location.is_variable || guard.expected.tensor) return false;
  }
  for (const Node& node : stage.graph.nodes) {
    if (node.as<Opaque>() != nullptr || node.as<Scan>() != nullptr) return false;
  }
  for (const Slot slot : function.outputs) {
    if (function.constants[slot]) return false;
  }
  return stage.end == function.instructions.size() && !stage.interprets && stage.folded.empty();
}

}  // namespace

Model::Model(std::unique_ptr<Importer> importer, bool is_exact)
    : importer_(std::move(importer)),
      signatures_(program().signatures),
      backend_(reference::make_backend(is_exact ? reference::evaluate_exactly : reference::evaluate)),
      is_exact_(is_exact) {
  for (const Function& function : program().functions) read_ends_.push_back(find_read_ends(function));
}

void Model::set_backend(std::unique_ptr<Backend> backend) {
  for (const auto& [place, start] : starts_) {
    for (const auto& stage : start.stages) {
      stage->executable = nullptr;
      if (stage->growth) stage->growth->graph->forget_compiled();
      if (!stage->placement) continue;
      for (Placement::Entry& entry : stage->placement->entries) entry.executable = nullptr;
    }
  }
  backend_ = std::move(backend);
}

std::shared_ptr<Stage> Model::stage(size_t function, size_t start, Frame& frame, bool may_grow) {
  auto& stages = starts_[{function, start}].stages;
  // A stage for this very frame goes first, since it has folded more, and a device may have it.
  auto found = std::ranges::find_if(stages, [&](const auto& stage) {
    return !stage->growth && std::ranges::all_of(stage->guards, [&](const Guard& guard) { return guard.holds(frame); });
  });
  if (found == stages.end() && may_grow)
    found = std::ranges::find_if(stages, [&](const auto& stage) { return stage->growth && step_of(*stage, frame); });
  if (found != stages.end()) {
    std::rotate(stages.begin(), found, found + 1);
    return stages.front();
  }
  std::shared_ptr<Stage> stage = may_grow && !is_exact_ ? grow(function, start, frame) : nullptr;
  if (!stage)
    stage = lower_stage(*importer_, function, read_ends_[function], start, frame, instructions_per_stage_, is_exact_);
  if (!stage) return nullptr;
  stage->id = ++stages_lowered_;
  if (stages.size() == kStagesPerStart) stages.pop_back();
  stages.insert(stages.begin(), stage);
  return stage;
}

std::shared_ptr<Stage> Model::grow(size_t function, size_t start, Frame& frame) {
  Start& place = starts_[{function, start}];
  const std::optional<Trend> trend = find_trend(place.stages, frame);
  if (!trend) return nullptr;
  if (place.steps_to_wait > 0) {
    --place.steps_to_wait;
    return nullptr;
  }
  std::shared_ptr<Stage> stage = lower_growing_stage(*trend, frame, [&](Frame& probe, Trace& trace) {
    return lower_stage(*importer_, function, read_ends_[function], start, probe, instructions_per_stage_, false,
                       &trace);
  });
  if (stage && !step_of(*stage, frame)) stage = nullptr;
  // An attempt may fail only because a window is about to end, so the first waits are short.
  place.steps_to_wait = place.last_wait = stage ? 0 : 4 * place.last_wait + 4;
  return stage;
}

bool Model::release_file(const std::vector<Bytes>& files) {
  const Program& whole = program();
  if (whole.signatures.size() != 1 || whole.has_state || !whole.initializers.empty() || whole.strings.size() > 1)
    return false;
  const Signature& signature = signatures_[0];
  const auto& stages = starts_[{signature.function, 0}].stages;
  if (std::ranges::any_of(signature.inputs, &Port::is_dynamic) || stages.size() != 1) return false;
  Stage& stage = *stages[0];
  if (!stage.executable || !stands_alone(stage, whole.functions[signature.function])) return false;
  auto released = std::make_unique<ReleasedImporter>(whole);
  // Wasm memory never shrinks, so a large copy would cost more than it saves.
  bool is_detached = false;
  for (const Bytes& file : files) is_detached |= stage.executable->detach_from(file, file.size() / 4);
  if (!is_detached) return false;
  stage.placement = nullptr;
  for (ValueData& value : stage.graph.values) value.constant = nullptr;
  importer_ = std::move(released);
  return true;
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
  starts_.clear();
  instructions_per_stage_ = 1;
}

}  // namespace tensorlane
