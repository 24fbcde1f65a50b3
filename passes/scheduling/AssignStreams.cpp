#include "passes/Passes.h"
#include "passes/analysis/Hazards.h"

using namespace mlir;

namespace sluice {

#define GEN_PASS_DEF_ASSIGNSTREAMS
#include "passes/Passes.h.inc"

namespace {

/// Splits a block's tasks into chains, one for each stream. A task joins a chain that it depends on
/// anyway, and starts another only if it would otherwise queue behind work that it does not need.
class Chains {
public:
  Chains(Block &block, int32_t streams) : tasks(findTasks(block)), streams(streams) {}

  void assign() {
    for (auto [position, task] : llvm::enumerate(tasks)) {
      Frontier ended;
      size_t endTime = 0;
      for (size_t predecessor : task.predecessors) {
        ended.join(endedWith[predecessor]);
        endTime = std::max(endTime, endTimes[predecessor]);
      }
      if (task.getStream() != stream::hostStream) {
        auto command = cast<stream::CommandOpInterface>(task.op);
        int32_t chosen = choose(task, ended, command.isBrief());
        command->walk([&](stream::CommandOpInterface op) { op.setStream(chosen); });
        ended.join(tails[chosen]);
        ended.add(chosen, position);
        tails[chosen] = ended;
        if (!command.isBrief())
          lastLongTask[chosen] = position;
        endTime = std::max(endTime, busyUntil[chosen]) + (command.isBrief() ? 0 : 1);
        busyUntil[chosen] = endTime;
      }
      endTimes.push_back(endTime);
      endedWith.push_back(std::move(ended));
    }
  }

private:
  int32_t choose(const Task &task, const Frontier &ended, bool isBrief) const {
    int32_t first = stream::firstStreamOf(stream::placeOfStream(task.getStream()));
    auto isOurs = [&](int32_t stream) { return stream >= first && stream < first + streams; };
    auto isFree = [&](int32_t stream) {
      auto last = lastLongTask.find(stream);
      return last == lastLongTask.end() || ended.covers(stream, last->second);
    };
    // Following its latest input saves a wait, which costs more than a brief task does.
    SmallVector<size_t> inputs = task.predecessors;
    llvm::sort(inputs, std::greater());
    for (size_t input : inputs)
      if (int32_t stream = tasks[input].getStream(); isOurs(stream) && (isBrief || isFree(stream)))
        return stream;
    auto candidates = llvm::to_vector(llvm::seq(first, first + streams));
    if (auto *free = llvm::find_if(candidates, isFree); free != candidates.end() && !isBrief)
      return *free;
    return isBrief ? first : *llvm::min_element(candidates, [&](int32_t left, int32_t right) {
      return busyUntil.at(left) < busyUntil.at(right);
    });
  }

  std::vector<Task> tasks;
  int32_t streams;
  /// By task: what has ended once it has.
  std::vector<Frontier> endedWith;
  DenseMap<int32_t, Frontier> tails;
  DenseMap<int32_t, size_t> lastLongTask;
  /// By task and by stream, if each long task takes one unit of time.
  std::vector<size_t> endTimes;
  DenseMap<int32_t, size_t> busyUntil;
};

struct AssignStreamsPass : impl::AssignStreamsBase<AssignStreamsPass> {
  using Base::Base;

  void runOnOperation() override {
    auto usable = static_cast<int32_t>(std::clamp<unsigned>(streams, 1, stream::streamsPerDevice));
    if (getOperation().isPublic())
      forEachHostBlock(getOperation().front(),
                       [&](Block &block) { Chains(block, usable).assign(); });
  }
};

} // namespace
} // namespace sluice
