#include "runtime/cuda/Stopwatch.h"

#include "runtime/cuda/Delay.h"

#include <cxxabi.h>

namespace sluice::runtime::cuda {
namespace {

/// Ample for the host to make and record two events, and to launch a node between them.
constexpr int64_t nanosecondsPerNode = 40'000;

Event stamp(cudaStream_t stream) {
  cudaEvent_t created;
  SLUICE_CUDA_CALL(cudaEventCreate, &created);
  Event event(created);
  SLUICE_CUDA_CALL(cudaEventRecord, created, stream);
  return event;
}

int64_t nanosecondsBetween(const Event &start, const Event &stop) {
  float milliseconds = 0;
  SLUICE_CUDA_CALL(cudaEventElapsedTime, &milliseconds, start.get(), stop.get());
  return static_cast<int64_t>(1e6 * milliseconds);
}

/// Without its namespaces, template arguments and parameters.
std::string nameOf(const void *function) {
  const char *symbol = nullptr;
  SLUICE_CUDA_CALL(cudaFuncGetName, &symbol, function);
  std::unique_ptr<char, decltype(&std::free)> demangled(
      abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr), std::free);
  std::string name = demangled ? demangled.get() : symbol;
  constexpr std::string_view unnamed = "(anonymous namespace)";
  if (size_t at = name.find(unnamed); at != std::string::npos && at <= name.find_first_of("<("))
    name.erase(0, at + unnamed.size());
  name = name.substr(0, name.find_first_of("<("));
  return name.substr(name.find_last_of(": ") + 1);
}

} // namespace

Stopwatch::Stopwatch(Recording &recording, cudaStream_t origin) : recording(recording) {
  delay(origin, nanosecondsPerNode * static_cast<int64_t>(recording.nodeCount()));
  zero = stamp(origin);
}

void Stopwatch::start(const Recording::Action &action, cudaStream_t stream) {
  laps.push_back({action, stamp(stream), nullptr});
}

void Stopwatch::stop(cudaStream_t stream) { laps.back().stop = stamp(stream); }

void Stopwatch::report(Timeline &timeline) {
  int64_t stageStart = timeline.end;
  for (const auto &[action, start, stop] : laps) {
    const format::StepT &step = recording.source(action.index);
    int64_t first = stageStart + nanosecondsBetween(zero, start);
    int64_t duration = nanosecondsBetween(start, stop);
    timeline.spans.push_back({&step,
                              action.kind == Recording::Action::Launch
                                  ? nameOf(recording.parameters(action.index).func)
                                  : Timeline::kernelNameOf(step),
                              static_cast<int32_t>(action.stream), first, duration});
    timeline.end = std::max(timeline.end, first + duration);
  }
}

} // namespace sluice::runtime::cuda
