#include "passes/analysis/Lifetimes.h"

using namespace mlir;

namespace sluice {

DenseMap<Value, Lifetime> findLifetimes(Block &block) {
  DenseMap<Value, Lifetime> lifetimes;
  DenseMap<int32_t, Frontier> tails;
  std::vector<Frontier> endedWith;
  for (auto [position, task] : llvm::enumerate(findTasks(block))) {
    int32_t onStream = task.getStream();
    bool isOpaque = isHostControlFlow(task.op);
    Frontier ended = tails[stream::hostStream];
    ended.join(tails[onStream]);
    for (size_t predecessor : isOpaque ? ArrayRef<size_t>() : ArrayRef(task.predecessors))
      ended.join(endedWith[predecessor]);
    for (const stream::Access &access : task.accesses) {
      auto [entry, isNew] = lifetimes.try_emplace(access.buffer);
      Lifetime &lifetime = entry->second;
      if (isNew)
        lifetime = {.first = position,
                    .before = ended,
                    .uses = {},
                    .startsWithWrite = access.mode == stream::AccessMode::Write};
      lifetime.last = position;
      lifetime.uses.add(onStream, position);
      lifetime.isOpaque |= isOpaque;
      lifetime.isNested |= task.op->getNumRegions() > 0;
    }
    ended.add(onStream, position);
    endedWith.push_back(tails[onStream] = ended);
  }
  return lifetimes;
}

} // namespace sluice
