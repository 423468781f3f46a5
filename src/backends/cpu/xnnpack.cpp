#include "backends/cpu/xnnpack.h"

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

struct Xnnpack::Operator {
  Operator() = default;
  Operator(const Operator&) = delete;
  Operator& operator=(const Operator&) = delete;
  ~Operator() {
    if (handle != nullptr) xnn_delete_operator(handle);
  }

  xnn_operator_t handle = nullptr;
  // Kernels that share it are numbered from 1. It has the shapes of this one, or of none if 0.
  size_t users = 0;
  size_t shaped_for = 0;
};

Xnnpack::Xnnpack(size_t threads) : pool_(pthreadpool_create(threads)) { check(xnn_initialize(nullptr)); }

size_t* Xnnpack::ignored_alignment() {
  static size_t alignment = 0;
  return &alignment;
}

MaybeKernel Xnnpack::kernel(XnnSteps steps, const std::string& key) {
  const auto found = shared_.find(key);
  std::shared_ptr<Operator> op = found == shared_.end() ? nullptr : found->second.lock();
  if (!op) {
    op = std::make_shared<Operator>();
    if (!is_accepted(steps.create(&op->handle))) return std::nullopt;
    // Sweeping only now and then keeps the cost of loading linear.
    if (shared_.size() > 2 * swept_size_) {
      std::erase_if(shared_, [](const auto& entry) { return entry.second.expired(); });
      swept_size_ = shared_.size();
    }
    if (!key.empty()) shared_[key] = op;
    counts_.packings += key.empty() ? 0 : 1;
  }
  Kernel kernel{.run = {}, .owns_weights = !key.empty()};
  op->shaped_for = 0;
  if (!is_accepted(steps.reshape(op->handle, &kernel.workspace_size))) return std::nullopt;
  op->shaped_for = ++op->users;
  kernel.run = [op, user = op->users, pool = pool(), reshape = std::move(steps.reshape),
                setup = std::move(steps.setup)](const Buffers& buffers) {
    if (op->shaped_for != user) {
      size_t workspace_size = 0;
      op->shaped_for = 0;
      check(reshape(op->handle, &workspace_size));
      op->shaped_for = user;
    }
    check(setup(op->handle, buffers));
    check(xnn_run_operator(op->handle, pool));
  };
  return kernel;
}

xnn_datatype datatype_of(const ElementType& element) {
  if (element.dtype() == DType::kFloat32) return xnn_datatype_fp32;
  if (!is_8_bit(element) || element.is_per_channel()) return xnn_datatype_invalid;
  return element.dtype() == DType::kInt8 ? xnn_datatype_qint8 : xnn_datatype_quint8;
}

}  // namespace tensorlane::cpu
