// Bounds the time that a load or a run can take, whatever the file asks for.
#pragma once

#include <utility>

#include "base/limits.h"

namespace tensorlane {

// A budget of work, in two kinds of step. A plain step takes a few nanoseconds, as one multiply-add does in a simple
// loop. A compiled step is a multiply-add or an element of a stage's graph, which a backend may compute a hundred times
// faster.
class Budget {
 public:
  // While one of these lives, all work on this thread is charged to the budget. Without one, nothing is counted.
  class Use {
   public:
    explicit Use(Budget& budget) : outer_(std::exchange(current(), &budget)) {}
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use() { current() = outer_; }

   private:
    Budget* outer_;
  };

  Budget(const char* what, double plain, double compiled) : what_(what), plain_{plain}, compiled_{compiled} {}
  // A load's initializers run on the reference backend, so their compiled steps are no faster.
  static Budget of_load() { return {"load", kMaxLoadSteps, kMaxLoadSteps}; }
  static Budget of_run() { return {"run", kMaxPlainRunSteps, kMaxRunSteps}; }

 private:
  friend void charge_work(double steps);
  friend void charge_compiled_work(double steps);
  friend double work_charged();

  struct Account {
    double limit;
    double spent = 0;
  };

  static Budget*& current();
  static void charge(Account Budget::* account, double steps);

  const char* what_;
  Account plain_;
  Account compiled_;
};

// Both throw if the budget is exceeded. Call them before work that can be out of proportion to the size of the file and
// of the tensors that it gives.
void charge_work(double steps);
void charge_compiled_work(double steps);

// The plain steps that have been charged to the budget in use.
double work_charged();

}  // namespace tensorlane
