#include "targets.h"

#include <cstdio>
#include <cstdlib>
#include <random>
#include <stdexcept>

#include "backends/device.h"
#include "base/budget.h"
#include "base/error.h"
#include "formats/format.h"
#include "formats/recipe/importer.h"
#include "runtime/description.h"

namespace tensorlane::fuzz {
namespace {

void require(bool condition, const char* problem) {
  if (condition) return;
  std::fprintf(stderr, "Finding: %s\n", problem);
  std::abort();
}

// Gives whether `work` got through. Its budget is small, so a timeout shows work that no budget counts.
template <class Work>
bool attempt(Work work) {
  Budget budget("attempt", 0x1p20, 0x1p18);
  const Budget::Use use(budget);
  try {
    work();
    return true;
  } catch (const Error& error) {
    require(error.code() != ErrorCode::kBackendFailed, error.what());
    return false;
  } catch (const std::bad_alloc&) {
    return false;
  } catch (const std::length_error&) {
    return false;
  }
}

// Tame elements are 0, 1 or 2, which most indices, sizes and counts can be. Wild ones have any bits.
Tensor make_input(const Port& port, bool is_wild, StringTable& strings, std::minstd_rand& random) {
  TensorType type = port.type;
  for (size_t axis = 0; is_wild && port.pattern && axis < type.shape.size(); ++axis) {
    if (port.pattern.value_or(Shape())[axis] < 0) type.shape[axis] = static_cast<int64_t>(random() % 5);
  }
  const Tensor input{type, Bytes::zeroed(type.byte_size())};
  const DType dtype = type.dtype();
  if (dtype == DType::kString) {
    for (uint32_t& number : input.bytes.as<uint32_t>()) number = strings.intern(random() % 2 == 0 ? "a" : "a b c d");
  } else if (is_wild) {
    for (uint8_t& byte : input.bytes.as<uint8_t>()) byte = random() % 3 == 0 ? 0xFF : random();
  } else if (is_integer(dtype) || is_float(dtype) || dtype == DType::kBool) {
    Reals values(type.count());
    for (double& value : values) value = static_cast<double>(random() % 3);
    write_reals(values, input);
  }
  return input;
}

void run(Session& session, const Signature& signature, bool is_wild) {
  std::minstd_rand random(signature.inputs.size() + 1);
  std::vector<Tensor> inputs;
  for (const Port& port : signature.inputs) inputs.push_back(make_input(port, is_wild, session.strings(), random));
  Run& running = session.begin(signature, inputs);
  while (running.step({.least_stage_work = 0, .most_step_work = 0x1p12}) != Step::kDone) {
  }
  for (const Tensor& output : session.commit())
    require(output.bytes.size() == output.type.byte_size(), "an output's data does not fill its type");
}

void plan(Session& session, const Signature& signature, bool channels_first) {
  Run& dry = session.begin_dry_run(signature);
  if (dry.step({.least_stage_work = 0}) != Step::kStage) return;
  // The context takes every operand, of any size.
  const auto device = make_device("webnn", {[&](std::string_view limit) {
                                    return limit == "prefersChannelsFirst" && !channels_first ? 0 : 0x1p32;
                                  }});
  std::vector<DevicePlan> plans;
  place(dry.task().stage()->graph, *device, plans);
  for (const DevicePlan& plan : plans) {
    for (const auto& constant : plan.constants) constant->bytes();
  }
}

}  // namespace

void try_file(std::string_view file) {
  const Bytes bytes = Bytes::copy_of(file.data(), file.size());
  const size_t hash = std::hash<std::string_view>()(file);
  attempt([&] { describe(format_of(bytes).survey(bytes).program); });
  attempt([&] { recipe::check_call(bytes); });
  // Each file of weights that the model names is the model itself.
  ExternalData external;
  attempt([&] {
    if (const auto list = format_of(bytes).external_files) {
      for (const ExternalFile& file : list(bytes)) external[file.name] = bytes;
    }
  });
  std::unique_ptr<Session> session;
  const bool is_loaded = attempt([&] {
    session = std::make_unique<Session>(std::make_shared<Model>(import_model(bytes, external), hash % 2 == 0));
    describe(*session);
  });
  if (!is_loaded) return;
  const std::span signatures(session->model()->program().signatures);
  for (const Signature& signature : signatures.first(std::min<size_t>(signatures.size(), 3))) {
    for (const bool is_wild : {false, true}) {
      attempt([&] { run(*session, signature, is_wild); });
      session->end();
    }
    attempt([&] { plan(*session, signature, hash % 4 < 2); });
    session->end();
  }
}

}  // namespace tensorlane::fuzz
