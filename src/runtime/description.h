#pragma once

#include "base/json.h"
#include "runtime/session.h"

namespace tensorlane {

// The model's signatures, as `Description` in js/wasm/types.ts. It lowers each one, so it throws if the model is
// invalid.
Json describe(Session& session);
// The same, with the shapes that the file declares.
Json describe(const Program& program);

// The task's stage, as `StageInfo` in js/wasm/types.ts. From now on the model watches the stage.
Json describe_stage(const StageTask& task);
// What a device can take of a stage, as `StagePlan` in js/wasm/types.ts.
Json describe(const Placement& placement, const std::vector<DevicePlan>& plans);

// Whether an input of the signature has a size that the caller chooses.
bool has_dynamic_inputs(const Signature& signature);

}  // namespace tensorlane
