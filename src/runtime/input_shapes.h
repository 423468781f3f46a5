// The option `shapes`, which replaces the shapes that a file declares for its inputs.
#pragma once

#include <string>
#include <vector>

#include "formats/importer.h"

namespace tensorlane {

struct InputShape {
  std::string name;
  // A size of -1 is free.
  Shape pattern;
};

// Gives the shape to each signature's input of that name, and forgets what the file says of the outputs' shapes unless
// that still holds. Throws `bad_input` if there is no such input, or if its type cannot have the shape.
void replace_shape(std::vector<Signature>& signatures, const InputShape& shape);

}  // namespace tensorlane
