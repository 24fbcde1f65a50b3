#include "tools/sluice/Execution.h"

namespace sluice::cli {

void Execution::bind(const Parameter &argument, const formats::Value &value) {
  bool isPinned = argument.onHost && device.device_type == kDLCUDA;
  arguments.emplace_back(value, argument, isPinned ? DLDevice{kDLCUDAHost, 0} : device);
  check(sluice_context_bind(context.get(), argument.index, &arguments.back().view()));
}

void Execution::step() {
  // Releasing first lets this step reuse the memory.
  results.reset();
  sluice_results *latest = nullptr;
  check(sluice_context_run(context.get(), &latest));
  results.reset(latest);
}

Profile Execution::profile() {
  auto append = [](void *spans, const sluice_span *span) {
    static_cast<Profile *>(spans)->push_back(
        {{span->name, span->location, span->kernel, span->stream},
         static_cast<double>(span->start) / 1000,
         static_cast<double>(span->duration) / 1000});
  };
  Profile spans;
  results.reset();
  sluice_results *latest = nullptr;
  check(sluice_context_profile(context.get(), append, &spans, &latest));
  results.reset(latest);
  return spans;
}

formats::Value Execution::fetch(const Parameter &output) {
  if (output.isState)
    return download(arguments[output.index].view());
  sluice_value value;
  check(sluice_results_get(results.get(), output.index, &value));
  return download(value);
}

} // namespace sluice::cli
