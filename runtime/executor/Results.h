#pragma once

#include "runtime/device/Backend.h"
#include "runtime/device/Places.h"
#include "runtime/executor/Block.h"
#include "runtime/executor/FailureLog.h"
#include "runtime/loader/Program.h"

#include <memory>
#include <vector>

namespace sluice::runtime {

class ResultPool;

/// All that belongs to one call: its frame, its output memory and its fence. Later calls reuse it
/// once the caller has let it go.
class Results {
public:
  Results(std::shared_ptr<const Program> program, DLDevice device, std::unique_ptr<Fence> fence,
          std::shared_ptr<FailureLog> failures);

  Frame &frame() { return callFrame; }
  PerPlace<Block> &outputs(size_t stage) { return stageOutputs[stage]; }

  /// Ends the call, without and with a wait.
  void finishLater(Backend &backend);
  void finishNow(Backend &backend);
  /// Ends a call that has joined a caller's graph, and so runs any number of times.
  void finishCaptured(Backend &backend);

  /// Blocks until the call has finished, and fails if one of its checks did.
  void wait();

  /// Waits likewise. The view points into this object.
  sluice_value get(size_t index);

  /// Does not wait. The view points into this object.
  sluice_pending peek(size_t index);

  void lend(void *stream) { fence->lend(stream); }

private:
  friend ResultPool;

  enum class State { Finished, Running, Captured };

  /// What the tensors of a view point at.
  struct Shapes {
    std::vector<int64_t> values;
    int64_t offsets = 0;
  };

  struct Views {
    Shapes exact;
    Shapes atCapacity;
    std::vector<const int64_t *> counts;
  };

  const format::ResultT &resultAt(size_t index) const;
  int64_t liveSize(const format::ResultT &result, const format::Extent &extent) const;
  sluice_value describe(const format::ResultT &result, Shapes &shape, bool exact) const;
  DLTensor view(uint32_t buffer, format::ElementType element, std::span<int64_t> shape) const;

  std::shared_ptr<const Program> program;
  DLDevice device;
  Frame callFrame;
  std::vector<PerPlace<Block>> stageOutputs;
  std::vector<Views> views;
  std::unique_ptr<Fence> fence;
  std::shared_ptr<FailureLog> failures;
  State state = State::Finished;
  std::weak_ptr<ResultPool> pool;
};

} // namespace sluice::runtime
