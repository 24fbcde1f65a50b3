#include "runtime/api/Guard.h"
#include "runtime/api/ProgramHandle.h"
#include "runtime/cpu/CpuBackend.h"
#include "runtime/cuda/Platform.h"
#include "runtime/device/Orphans.h"
#include "runtime/executor/Context.h"

#include <algorithm>
#include <cstring>

using namespace sluice::runtime;

struct sluice_context : Context {
  using Context::Context;
};

namespace {

sluice_results *toHandle(ResultPool::Lease results) {
  return reinterpret_cast<sluice_results *>(results.release());
}

Results *fromHandle(sluice_results *results) { return reinterpret_cast<Results *>(results); }

/// The fields that an earlier header lacks are 0. A caller built against a later one is served as
/// long as it sets no field unknown here.
sluice_context_options readOptions(const sluice_context_options *given) {
  constexpr size_t firstSize = offsetof(sluice_context_options, adversary_seed) + sizeof(uint64_t);
  if (given->size < firstSize)
    fail(SLUICE_INVALID_ARGUMENT, "options.size must be at least {}, got {}", firstSize,
         given->size);
  std::span bytes(reinterpret_cast<const unsigned char *>(given), given->size);
  size_t known = std::min(bytes.size(), sizeof *given);
  if (std::ranges::any_of(bytes.subspan(known), std::identity()))
    fail(SLUICE_INVALID_ARGUMENT, "the options set a field that this runtime does not have");
  sluice_context_options options{}; // NOLINT(bugprone-invalid-enum-default-initialization)
  std::memcpy(&options, given, known);
  return options;
}

sluice_context *createContext(const std::shared_ptr<const Program> &program,
                              const sluice_context_options &options) {
  DLDevice device = options.device;
  uint64_t seed = options.adversary_seed;
  switch (device.device_type) {
  case kDLCPU: {
    std::shared_ptr workers = cpu::createWorkers(seed);
    return new sluice_context(program, device, cpu::createBackend(*program, workers, seed),
                              workers);
  }
  case kDLCUDA:
    if (seed != 0)
      fail(SLUICE_INVALID_ARGUMENT, "the adversarial mode runs only on the CPU, got {}",
           deviceName(device));
    return new sluice_context(
        program, device,
        cuda::createBackend(program->plan(), device.device_id, !options.disable_graphs), nullptr);
  default:
    fail(SLUICE_INVALID_ARGUMENT, "a context must be on the CPU or on a CUDA GPU, got {}",
         deviceName(device));
  }
}

} // namespace

sluice_status sluice_context_create(const sluice_program *program,
                                    const sluice_context_options *options,
                                    sluice_context **context) {
  return guard([&] {
    nonNull(program, "program");
    nonNull(context, "context");
    *context = createContext(program->shared, readOptions(nonNull(options, "options")));
  });
}

void sluice_context_release(sluice_context *context) {
  delete context;
  destroyOrphans();
}

sluice_status sluice_context_bind(sluice_context *context, size_t index,
                                  const sluice_value *value) {
  return guard([&] { nonNull(context, "context")->bind(index, *nonNull(value, "value")); });
}

sluice_status sluice_context_set_callback(sluice_context *context, const char *name,
                                          sluice_callback callback, void *user) {
  return guard([&] {
    nonNull(context, "context")
        ->setCallback(nonNull(name, "name"), nonNull(callback, "callback"), user);
  });
}

sluice_status sluice_context_run(sluice_context *context, sluice_results **results) {
  return guard([&] {
    nonNull(results, "results");
    *results = toHandle(nonNull(context, "context")->run());
  });
}

sluice_status sluice_context_enqueue(sluice_context *context, void *stream,
                                     sluice_results **results) {
  return guard([&] {
    nonNull(results, "results");
    *results = toHandle(nonNull(context, "context")->enqueue(stream));
  });
}

sluice_status sluice_context_keep(sluice_context *context, void *owner, void (*release)(void *)) {
  return guard([&] { nonNull(context, "context")->keep({owner, nonNull(release, "release")}); });
}

sluice_status sluice_context_check(sluice_context *context, uint8_t wait) {
  return guard([&] { nonNull(context, "context")->check(wait != 0); });
}

sluice_status sluice_context_profile(sluice_context *context,
                                     void (*sink)(void *, const sluice_span *), void *user,
                                     sluice_results **results) {
  return guard([&] {
    nonNull(sink, "sink");
    nonNull(results, "results");
    Timeline timeline;
    ResultPool::Lease call = nonNull(context, "context")->run(&timeline);
    std::ranges::sort(timeline.spans, {}, &Timeline::Span::start);
    for (const auto &[step, kernel, stream, start, duration] : timeline.spans) {
      sluice_span span{
          step->name.c_str(), step->location.c_str(), kernel.c_str(), stream, start, duration};
      sink(user, &span);
    }
    *results = toHandle(std::move(call));
  });
}

sluice_status sluice_results_wait(sluice_results *results) {
  return guard([&] { fromHandle(nonNull(results, "results"))->wait(); });
}

sluice_status sluice_results_get(sluice_results *results, size_t index, sluice_value *value) {
  return guard([&] {
    nonNull(value, "value");
    *value = fromHandle(nonNull(results, "results"))->get(index);
  });
}

sluice_status sluice_results_peek(sluice_results *results, size_t index, sluice_pending *pending) {
  return guard([&] {
    nonNull(pending, "pending");
    *pending = fromHandle(nonNull(results, "results"))->peek(index);
  });
}

sluice_status sluice_results_lend(sluice_results *results, void *stream) {
  return guard([&] { fromHandle(nonNull(results, "results"))->lend(stream); });
}

void sluice_results_release(sluice_results *results) {
  if (results)
    ResultPool::GiveBack()(fromHandle(results));
}
