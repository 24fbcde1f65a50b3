#include "compiler/explain/Explanation.h"

#include "dialects/stream/Places.h"

#include <array>

namespace sluice::explain {
namespace {

std::string counted(size_t count, const std::string &noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

} // namespace

std::string Position::brief() const {
  return line == 0 ? "unknown" : std::to_string(line) + ":" + std::to_string(column);
}

std::string Position::full() const { return line == 0 ? brief() : file + ":" + brief(); }

std::string DynamicSize::describe() const {
  return (capacity ? "at most " + *capacity : "no bound") +
         (isReadBack ? "; the host reads it back" : "");
}

const char *nameOf(StepKind kind) {
  constexpr std::array names = {"kernel", "copy", "clear",  "read", "record",
                                "wait",   "sync", "branch", "loop"};
  return names[static_cast<size_t>(kind)];
}

std::string Step::describe() const {
  std::string text = nameOf(kind);
  if (!detail.empty())
    text += " " + detail;
  for (size_t index = 0; index < events.size(); ++index)
    text += (index == 0 ? " e" : ", e") + std::to_string(events[index]);
  return text;
}

std::string Explanation::summarize() const {
  return counted(syncs.size(), "host sync") + ", " + counted(kernels, "kernel") + ", " +
         counted(streams.size(), "stream") + ", " + counted(waits, "wait");
}

std::string Explanation::describePeak() const {
  return peakBytes ? "at most " + counted(*peakBytes, "byte")
                   : "at most the sum of these buffers, whose sizes depend on the call";
}

std::string laneName(int32_t stream) {
  return (stream == stream::hostStream ? "" : "stream ") + stream::streamName(stream);
}

} // namespace sluice::explain
