#include "backends/cpu/xnnpack.h"

#include <memory>
#include <utility>

#include "base/error.h"

namespace tensorlane::cpu {
namespace {

static_assert(Bytes::kSlack >= XNN_EXTRA_BYTES);

void check(xnn_status status) {
  if (status == xnn_status_out_of_memory) fail(ErrorCode::kOutOfMemory, "XNNPACK cannot allocate its memory");
  if (status != xnn_status_success)
    fail(ErrorCode::kBackendFailed, "XNNPACK failed with status ", static_cast<int>(status));
}

bool is_accepted(xnn_status status) {
  if (status == xnn_status_out_of_memory) check(status);
  return status == xnn_status_success;
}

}  // namespace

Xnnpack::Xnnpack(size_t threads) : pool_(pthreadpool_create(threads)) { check(xnn_initialize(nullptr)); }

size_t* Xnnpack::ignored_alignment() {
  static size_t alignment = 0;
  return &alignment;
}

MaybeKernel Xnnpack::kernel(XnnSteps steps) const {
  xnn_operator_t created = nullptr;
  if (!is_accepted(steps.create(&created))) return std::nullopt;
  const std::shared_ptr<xnn_operator> op(created, xnn_delete_operator);
  Kernel kernel;
  if (!is_accepted(steps.reshape(created, &kernel.workspace_size))) return std::nullopt;
  kernel.run = [op, pool = pool(), setup = std::move(steps.setup)](const Buffers& buffers) {
    check(setup(op.get(), buffers));
    check(xnn_run_operator(op.get(), pool));
  };
  return kernel;
}

xnn_datatype datatype_of(const ElementType& element) {
  if (element.dtype() == DType::kFloat32) return xnn_datatype_fp32;
  if (!is_8_bit(element) || element.is_per_channel()) return xnn_datatype_invalid;
  return element.dtype() == DType::kInt8 ? xnn_datatype_qint8 : xnn_datatype_quint8;
}

}  // namespace tensorlane::cpu
