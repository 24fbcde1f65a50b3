#pragma once

#include "runtime/cpu/Counter.h"
#include "runtime/cpu/kernels/Library.h"
#include "runtime/device/Frame.h"
#include "runtime/loader/HostImage.h"

#include <memory>
#include <variant>
#include <vector>

namespace sluice::runtime::cpu {

/// A point in a stream's queue: what an event records. It may outlive the stream.
struct Mark {
  /// Null for an event that was never recorded, which holds nothing up.
  std::shared_ptr<Counter> finishedTasks;
  uint64_t tasks = 0;

  bool reached() const { return !finishedTasks || finishedTasks->value() >= tasks; }

  void await() const {
    if (finishedTasks)
      finishedTasks->await(tasks);
  }
};

struct LaunchTask {
  HostKernel kernel;
  int64_t rows;
  int64_t rowLength;
};

struct CallTask {
  const LibraryKernel *kernel;
  const format::CallT *call;
};

struct CopyTask {
  void *target;
  const void *source;
  size_t bytes;
};

/// Copies an error record's nonzero words to a log that other threads look at, the first one last.
struct LogTask {
  uint64_t *log;
  const uint64_t *record;
  size_t words;
};

struct FillTask {
  void *target;
  size_t bytes;
  uint8_t value;
};

/// Goes on with the task at this distance, unless there is a flag and its first I64 is not 0.
struct JumpTask {
  const void *flag;
  ptrdiff_t distance;
};

/// A mark holds the stream until it is reached.
using Task = std::variant<LaunchTask, CallTask, CopyTask, LogTask, FillTask, JumpTask, Mark>;

/// Steps with their addresses and sizes filled in. Branches and loops are flattened into jumps,
/// so a list that is refilled allocates nothing.
class TaskList {
public:
  size_t size() const { return entries.size(); }
  Task &operator[](size_t index) { return entries[index].task; }

  /// `words` are the addresses and sizes of a launch or a call.
  void append(Task task, std::span<const int64_t> words = {});
  void append(const TaskList &other);

  /// Keeps the capacity.
  void clear();

  /// Whether the task is a call with a count that is now outside its capacity.
  bool hasWildCount(size_t index) const;

  /// Runs one task, and returns the index of the next.
  size_t run(size_t index, Workers &workers) const;

private:
  struct Entry {
    Task task;
    size_t firstArgument;
  };

  std::vector<Entry> entries;
  std::vector<int64_t> arguments;
};

} // namespace sluice::runtime::cpu
