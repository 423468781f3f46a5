#include "runtime/frame.h"

#include "base/error.h"

namespace tensorlane {

Tensor Cell::data() const {
  if (rows) return rows->read(tensor.type);
  return constant ? Tensor{tensor.type, constant->bytes()} : tensor;
}

void Cell::settle() {
  if (rows) tensor = data();
  rows = nullptr;
}

size_t Variables::declare(const std::string& name, const FirstValue& first) {
  if (const auto found = table_->numbers.find(name); found != table_->numbers.end()) return found->second;
  const Cell cell = first ? Cell{first()} : Cell::unassigned();
  table_->firsts.push_back(cell);
  return table_->numbers[name] = size() - 1;
}

Cell& Variables::operator[](size_t number) {
  if (number >= size()) malformed("there is no variable ", number);
  while (cells_.size() <= number) cells_.push_back(table_->firsts[cells_.size()]);
  return cells_[number];
}

const Cell& Frame::read(Location at) {
  const Cell& cell = (*this)[at];
  if (!cell.assigned) {
    if (at.is_variable) invalid("a variable is read before it has a value");
    malformed("a tensor is read before it has a value");
  }
  return cell;
}

}  // namespace tensorlane
