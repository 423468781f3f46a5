#pragma once

#include "runtime/stage.h"
#include "runtime/undo_log.h"

namespace tensorlane {

// Lets the last execution of a stage overwrite the inputs that nothing will read afterwards.
//
// It counts handles. An input may be overwritten only if each handle to its memory is the stage's own, is in a cell
// that the stage replaces or reads for the last time, or is in a variable that the log can restore. So whatever else
// shares the memory, such as a first value, a constant, another variable or a trial, makes the stage copy it.
class StagePermit final : public WritePermit {
 public:
  // A run that cannot be taken back has no log.
  StagePermit(const Stage& stage, Frame& frame, UndoLog* log) : stage_(stage), frame_(frame), log_(log) {}

  bool covers(const Tensor& input) override;
  void before_update(const Tensor& target, const Shape& update, const Tensor& starts) override;

 private:
  const Stage& stage_;
  Frame& frame_;
  UndoLog* log_;
};

}  // namespace tensorlane
