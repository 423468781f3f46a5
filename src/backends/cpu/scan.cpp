// The kernel of a Scan. It allocates nothing: its workspace has a second copy of each state, and then the body's arena.
#include <algorithm>
#include <utility>

#include "backends/cpu/kernel_list.h"
#include "base/budget.h"
#include "graph/work.h"

namespace tensorlane::cpu {

MaybeKernel make_kernel(const Scan& scan, const Node& node, Xnnpack& xnn) {
  const std::shared_ptr<KernelList> body = compile(*scan.body, xnn);
  const size_t steps = node.inputs[0].dim(0);
  // These are the sizes of the body's inputs, and then of its outputs.
  std::vector<size_t> sizes;
  for (const Values* values : {&scan.body->inputs, &scan.body->outputs}) {
    for (const Value value : *values) sizes.push_back(value.type().byte_size());
  }
  // These are the offsets of the states in the workspace, and then of the arena.
  std::vector<size_t> offsets{0};
  uint64_t end = 0;
  for (size_t i = node.inputs.size() + scan.stacks; i < sizes.size(); ++i) {
    end += (sizes[i] + Bytes::kSlack + Bytes::kAlignment) / Bytes::kAlignment * Bytes::kAlignment;
    offsets.push_back(end);
  }
  // An empty arena has no place of its own, so the body's fence would cover another tensor.
  end += body->arena_size() + Bytes::kAlignment;
  if (end > kMaxTensorBytes) return std::nullopt;

  const double work = static_cast<double>(steps) * plain_work_of_step(*scan.body);
  auto run = [&scan, body, steps, work, sizes, offsets,
              operands = std::vector<std::byte*>(sizes.size())](const Buffers& buffers) mutable {
    charge_work(work);
    const std::span inputs(operands.data(), buffers.inputs.size());
    const std::span outputs(operands.data() + inputs.size(), buffers.outputs.size());
    std::ranges::copy(buffers.inputs, inputs.begin());
    std::ranges::copy(buffers.outputs, outputs.begin());
    body->use_arena(buffers.workspace + offsets.back());
    const size_t states = outputs.size() - scan.stacks;
    for (size_t left = steps; left-- > 0;) {
      // The two copies take turns, so that the last step writes the node's own outputs.
      for (size_t i = 0; i < states; ++i)
        outputs[scan.stacks + i] = left % 2 == 0 ? buffers.outputs[scan.stacks + i] : buffers.workspace + offsets[i];
      body->run_at(inputs, outputs);
      for (size_t i = 0; i < scan.sequences; ++i) inputs[i] += sizes[i];
      for (size_t i = 0; i < scan.stacks; ++i) outputs[i] += sizes[inputs.size() + i];
      for (size_t i = 0; i < states; ++i) inputs[scan.sequences + i] = outputs[scan.stacks + i];
    }
  };
  return Kernel{.run = std::move(run), .workspace_size = static_cast<size_t>(end)};
}

}  // namespace tensorlane::cpu
