#include "runtime/cpu/TaskList.h"

#include "runtime/device/BoundCall.h"
#include "runtime/support/Overloaded.h"

#include <atomic>
#include <cstring>

namespace sluice::runtime::cpu {
namespace {

/// Less work than this takes about as long as handing it to another core.
constexpr int64_t elementsPerPart = 1 << 13;
/// Several, so that a core that starts late or runs slowly holds nobody up.
constexpr int64_t partsPerCore = 4;

int64_t chooseParts(int64_t rows, int64_t rowLength, int64_t cores) {
  if (cores == 1)
    return 1;
  int64_t elements;
  if (__builtin_mul_overflow(rows, std::max<int64_t>(rowLength, 1), &elements))
    elements = INT64_MAX;
  return std::max<int64_t>(1, std::min({elements / elementsPerPart, rows, cores * partsPerCore}));
}

/// UBSan would look for the function's type ahead of its code, where there may be no page.
[[clang::no_sanitize("function")]] void runPart(HostKernel kernel, const int64_t *arguments,
                                                int64_t part, int64_t parts) {
  kernel(arguments, part, parts);
}

void logFailure(const LogTask &task) {
  for (size_t word = task.words; word-- > 0;)
    if (task.record[word] != 0)
      std::atomic_ref(task.log[word]) = task.record[word];
}

bool isTaken(const JumpTask &jump) {
  int64_t flag = 0;
  if (jump.flag)
    std::memcpy(&flag, jump.flag, sizeof flag);
  return flag == 0;
}

} // namespace

void TaskList::append(Task task, std::span<const int64_t> words) {
  size_t firstArgument = arguments.size();
  arguments.insert(arguments.end(), words.begin(), words.end());
  entries.push_back({std::move(task), firstArgument});
}

void TaskList::append(const TaskList &other) {
  size_t firstEntry = entries.size();
  size_t shift = arguments.size();
  arguments.insert(arguments.end(), other.arguments.begin(), other.arguments.end());
  entries.insert(entries.end(), other.entries.begin(), other.entries.end());
  for (Entry &entry : std::span(entries).subspan(firstEntry))
    entry.firstArgument += shift;
}

void TaskList::clear() {
  entries.clear();
  arguments.clear();
}

bool TaskList::hasWildCount(size_t index) const {
  const auto *library = std::get_if<CallTask>(&entries[index].task);
  if (!library)
    return false;
  BoundCall call(*library->call, arguments.data() + entries[index].firstArgument);
  return std::ranges::any_of(call.operands().extents, [](Extent extent) {
    return extent.count && (extent.live() < 0 || extent.live() > extent.capacity);
  });
}

size_t TaskList::run(size_t index, Workers &workers) const {
  const Entry &entry = entries[index];
  const int64_t *words = arguments.data() + entry.firstArgument;
  ptrdiff_t distance = 1;
  std::visit(
      Overloaded{[&](const LaunchTask &launch) {
                   int64_t parts =
                       chooseParts(launch.rows, launch.rowLength, workers.concurrency());
                   workers.forEach(
                       parts, [&](int64_t part) { runPart(launch.kernel, words, part, parts); });
                 },
                 [&](const CallTask &library) {
                   library.kernel->run(BoundCall(*library.call, words).operands(), workers);
                 },
                 [](const CopyTask &copy) { std::memcpy(copy.target, copy.source, copy.bytes); },
                 [](const LogTask &log) { logFailure(log); },
                 [](const FillTask &fill) { std::memset(fill.target, fill.value, fill.bytes); },
                 [&](const JumpTask &jump) { distance = isTaken(jump) ? jump.distance : 1; },
                 [](const Mark &mark) { mark.await(); }},
      entry.task);
  return index + distance;
}

} // namespace sluice::runtime::cpu
