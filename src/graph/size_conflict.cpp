#include "graph/size_conflict.h"

namespace tensorlane {

void throw_size_conflict(int64_t a, int64_t b, std::initializer_list<Piece> message) {
  throw SizeConflict(a, b, join(message));
}

}  // namespace tensorlane
