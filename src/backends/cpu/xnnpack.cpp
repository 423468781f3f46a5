#include "backends/cpu/xnnpack.h"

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

  xnn_status reshape_for(size_t user, const decltype(XnnSteps::reshape)& reshape, size_t* workspace_size) {
    shaped_for = 0;
    begin_measuring();
    const xnn_status status = reshape(handle, workspace_size);
    end_measuring();
    if (status == xnn_status_success) shaped_for = user;
    return status;
  }

  // If this fails for want of memory, the operator keeps its buffer and still works.
  void release_indirection() override {
    shaped_for = 0;
    size_t workspace_size = 0;
    xnn_operator_t fresh = nullptr;
    if (shrink) shrink(handle, &workspace_size);
    if (recreate && recreate(&fresh) == xnn_status_success) xnn_delete_operator(std::exchange(handle, fresh));
  }

  xnn_operator_t handle = nullptr;
  decltype(XnnSteps::shrink) shrink;
  decltype(XnnSteps::create) recreate;
  // The kernels that share the operator are numbered from 1. `shaped_for` is the one whose shapes it has, or 0.
  size_t users = 0;
  size_t shaped_for = 0;
};

Xnnpack::Xnnpack(size_t threads) : pool_(pthreadpool_create(threads)) { check(xnn_initialize(&measuring_allocator())); }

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
    op->shrink = std::move(steps.shrink);
    if (steps.can_recreate) op->recreate = std::move(steps.create);
    // Removing dead entries only now and then keeps the cost of loading linear.
    if (shared_.size() > 2 * swept_size_) {
      std::erase_if(shared_, [](const auto& entry) { return entry.second.expired(); });
      swept_size_ = shared_.size();
    }
    if (!key.empty()) shared_[key] = op;
    counts_.packings += key.empty() ? 0 : 1;
  }
  Kernel kernel{.run = {}, .owns_weights = !key.empty()};
  if (!is_accepted(op->reshape_for(++op->users, steps.reshape, &kernel.workspace_size))) return std::nullopt;
  IndirectionOwner::trim();
  kernel.run = [op, user = op->users, pool = pool(), reshape = std::move(steps.reshape),
                setup = std::move(steps.setup)](const Buffers& buffers) {
    size_t workspace_size = 0;
    if (op->shaped_for != user) check(op->reshape_for(user, reshape, &workspace_size));
    check(setup(op->handle, buffers));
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
