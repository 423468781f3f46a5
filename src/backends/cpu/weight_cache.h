// Lets the stages of a model share data that is derived from its weights, for as long as one of them holds it.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "graph/constant.h"

namespace tensorlane::cpu {

class WeightCache {
 public:
  Bytes get(const std::string& key, const std::function<Bytes()>& make) {
    WeakBytes& held = held_[key];
    Bytes bytes = held.lock();
    if (!bytes) held = bytes = make();
    // Removing dead entries only now and then keeps the cost of loading linear.
    if (held_.size() > 2 * swept_size_) {
      std::erase_if(held_, [](const auto& entry) { return !entry.second.lock(); });
      swept_size_ = held_.size();
    }
    return bytes;
  }

  Bytes data_of(const Constant& constant) {
    return constant.is_deferred() ? get(constant.identity(), [&] { return constant.bytes(); }) : constant.bytes();
  }

 private:
  std::map<std::string, WeakBytes> held_;
  size_t swept_size_ = 0;
};

}  // namespace tensorlane::cpu
