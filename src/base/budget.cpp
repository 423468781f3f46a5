#include "base/budget.h"

#include "base/error.h"

namespace tensorlane {

// This need not be thread-local, since workers only run kernels' inner loops, which charge nothing.
Budget*& Budget::current() {
  static Budget* budget = nullptr;
  return budget;
}

void Budget::charge(Account Budget::* account, double steps) {
  if (current() == nullptr) return;
  auto& [limit, spent] = current()->*account;
  spent += steps;
  if (spent > limit) {
    fail(ErrorCode::kLimitExceeded, "the ", current()->what_, " is over the limit of ", static_cast<int64_t>(limit),
         " steps of work");
  }
}

void charge_work(double steps) { Budget::charge(&Budget::plain_, steps); }

void charge_compiled_work(double steps) { Budget::charge(&Budget::compiled_, steps); }

double work_charged() {
  const Budget* budget = Budget::current();
  return budget == nullptr ? 0 : budget->plain_.spent + budget->compiled_.spent / 64;
}

}  // namespace tensorlane
