// The readers that flatc generates from schema/tflite.fbs and schema/circle.fbs.
#pragma once

#include <climits>
// POSIX has a limit with the name of one of the operators.
#undef ARG_MAX

#include "circle_generated.h"  // IWYU pragma: export
#include "tflite_generated.h"  // IWYU pragma: export
