// Keeps the parts of XNNPACK that no node reaches out of the download. XNNPACK finds an operator's kernels through a
// function that gives their configuration. These give none, so creating such an operator fails as unsupported, and the
// linker drops its kernels.
#include <xnnpack.h>

extern "C" {

// These two take the place of XNNPACK's own, which have a scalar kernel for every operator and type.
const void* xnn_init_unary_reference_config(xnn_unary_operator /*op*/, xnn_datatype /*input*/,
                                            xnn_datatype /*output*/) {
  return nullptr;
}
const void* xnn_init_binary_reference_config(xnn_binary_operator /*op*/, xnn_datatype /*type*/) { return nullptr; }

// cmake/xnnpack/CMakeLists.txt has XNNPACK call these for the operators that have kernels of our own.
const void* tensorlane_no_unary_config() { return nullptr; }
const void* tensorlane_no_binary_config() { return nullptr; }
const void* tensorlane_no_lut_config() { return nullptr; }
}
