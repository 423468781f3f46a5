#include "backends/cpu/xnnpack.h"

#include <memory>
#include <utility>

#include "backends/cpu/indirection.h"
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

struct Xnnpack::Operator final : IndirectionOwner {
  Operator() = default;
  Operator(const Operator&) = delete;
  Operator& operator=(const Operator&) = delete;
  ~Operator() override {
    if (handle != nullptr) xnn_delete_operator(handle);
  }

  xnn_status reshape(size_t* workspace_size) {
    begin_measuring();
    const xnn_status status = steps.reshape(handle, workspace_size);
    end_measuring();
    is_shaped = status == xnn_status_success;
    return status;
  }

  // If this fails for want of memory, the operator keeps its buffer and still works.
  void release_indirection() override {
    is_shaped = false;
    xnn_operator_t fresh = nullptr;
    if (steps.can_recreate && steps.create(&fresh) == xnn_status_success)
      xnn_delete_operator(std::exchange(handle, fresh));
  }

  xnn_operator_t handle = nullptr;
  XnnSteps steps;
  bool is_shaped = false;
};

Xnnpack::Xnnpack(size_t threads) : pool_(pthreadpool_create(threads)) { check(xnn_initialize(&measuring_allocator())); }

size_t* Xnnpack::ignored_alignment() {
  static size_t alignment = 0;
  return &alignment;
}

MaybeKernel Xnnpack::kernel(XnnSteps steps) {
  const auto op = std::make_shared<Operator>();
  op->steps = std::move(steps);
  Kernel kernel;
  if (!is_accepted(op->steps.create(&op->handle)) || !is_accepted(op->reshape(&kernel.workspace_size)))
    return std::nullopt;
  IndirectionOwner::trim();
  kernel.run = [op, pool = pool()](const Buffers& buffers) {
    size_t workspace_size = 0;
    if (!op->is_shaped) check(op->reshape(&workspace_size));
    check(op->steps.setup(op->handle, buffers));
    check(xnn_run_operator(op->handle, pool));
    IndirectionOwner::trim();
  };
  return kernel;
}

xnn_datatype datatype_of(const ElementType& element) {
  if (element.dtype() == DType::kFloat32) return xnn_datatype_fp32;
  if (!is_8_bit(element) || element.is_per_channel()) return xnn_datatype_invalid;
  return element.dtype() == DType::kInt8 ? xnn_datatype_qint8 : xnn_datatype_quint8;
}

}  // namespace tensorlane::cpu
