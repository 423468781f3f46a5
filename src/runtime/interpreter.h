#pragma once

#include "formats/importer.h"
#include "runtime/frame.h"

namespace tensorlane {

// Runs one instruction by lowering it with constants for its inputs: see Scope::interpret.
void interpret(const Importer& importer, size_t function, size_t instruction, Frame& frame, Host& host, bool is_exact);

}  // namespace tensorlane
