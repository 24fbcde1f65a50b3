#include "passes/Passes.h"
#include "passes/analysis/Hazards.h"
#include "passes/analysis/Sizes.h"

#include <mlir/Dialect/Utils/StaticValueUtils.h>

#include <map>

using namespace mlir;

namespace sluice {

#define GEN_PASS_DEF_PLANMEMORY
#include "passes/Passes.h.inc"

namespace {

/// How many of the slots that were freed last are tried, which keeps the pass linear.
constexpr size_t searchWindow = 64;

/// When a buffer is used, by the position of tasks in its block.
struct Lifetime {
  size_t first = std::numeric_limits<size_t>::max();
  size_t last = 0;
  /// What the plan's own hazards order before its first use.
  Frontier before;
  Frontier uses;
  /// Order inside host control flow is not followed here.
  bool isOpaque = false;
};

struct Slot {
  SmallVector<stream::AllocOp> tenants;
  Value bytes;
  /// That of the last tenant.
  Lifetime lifetime;
  /// What `bytes` is the maximum of.
  llvm::SmallDenseSet<Value> sizes = {};
};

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
        lifetime = {.first = position, .before = ended, .uses = {}};
      lifetime.last = position;
      lifetime.uses.add(onStream, position);
      lifetime.isOpaque |= isOpaque;
    }
    ended.add(onStream, position);
    endedWith.push_back(tails[onStream] = ended);
  }
  return lifetimes;
}

/// A result's count is returned as the extent that it holds.
bool isReturned(Operation *op) {
  return llvm::any_of(op->getUsers(), [&](Operation *user) {
    return isa<func::ReturnOp>(user) ||
           (isa<stream::ExtentOp, stream::ViewOp>(user) && isReturned(user));
  });
}

void sortByFirstUse(MutableArrayRef<stream::AllocOp> buffers,
                    DenseMap<Value, Lifetime> &lifetimes) {
  llvm::sort(buffers, [&](stream::AllocOp left, stream::AllocOp right) {
    size_t leftStart = lifetimes[left].first;
    size_t rightStart = lifetimes[right].first;
    return leftStart != rightStart ? leftStart < rightStart : left->isBeforeInBlock(right);
  });
}

/// Plans buffers whose sizes all become known at once.
class Arena {
public:
  Arena(Sizes &sizes, bool acrossStreams) : sizes(sizes), acrossStreams(acrossStreams) {}

  /// In the order of their first use.
  void add(stream::AllocOp buffer, const Lifetime &lifetime) {
    for (; !busy.empty() && busy.begin()->first < lifetime.first; busy.erase(busy.begin()))
      idle.push_back(busy.begin()->second);
    Value bytes = sizes.mul(buffer.getSize(), sizes.constant(buffer.getType().getElementBytes()));
    size_t index = takeIdleSlot(buffer, bytes, lifetime).value_or(slots.size());
    if (index == slots.size())
      slots.push_back({{}, bytes, lifetime});
    Slot &slot = slots[index];
    slot.tenants.push_back(buffer);
    slot.bytes = slot.sizes.insert(bytes).second ? sizes.max(slot.bytes, bytes) : slot.bytes;
    slot.lifetime = lifetime;
    if (!lifetime.isOpaque)
      busy.emplace(lifetime.last, index);
  }

  /// Gives each slot's tenants one `Memory` op.
  template <typename Memory>
  void commit() {
    for (Slot &slot : slots) {
      stream::AllocOp first =
          *llvm::min_element(slot.tenants, [](Operation *left, Operation *right) {
            return left->isBeforeInBlock(right);
          });
      OpBuilder builder(first);
      auto type = stream::BufferType::get(builder.getI8Type(), first.getType().getPlace());
      Value memory = Memory::create(builder, first.getLoc(), type, slot.bytes);
      for (stream::AllocOp tenant : slot.tenants) {
        builder.setInsertionPoint(tenant);
        tenant.replaceAllUsesWith(
            tenant.getType() == type
                ? memory
                : stream::ViewOp::create(builder, tenant.getLoc(), tenant.getType(), memory));
        tenant.erase();
      }
    }
  }

private:
  /// Lower is better. Sizes are symbolic, so the best fit is a slot of the same size, and then one
  /// that is likewise fixed or growing. Reuse that needs a wait comes last.
  std::optional<uint64_t> rate(Slot &slot, stream::AllocOp buffer, Value bytes,
                               const Lifetime &lifetime) const {
    stream::BufferType type = buffer.getType();
    std::optional<int64_t> held = getConstantIntValue(slot.bytes),
                           needed = getConstantIntValue(bytes);
    bool isOrdered = lifetime.before.covers(slot.lifetime.uses);
    if (lifetime.isOpaque || slot.tenants.front().getType().getPlace() != type.getPlace() ||
        (!isOrdered && (!acrossStreams || type.getHost())) || (!held != !needed && !acrossStreams))
      return std::nullopt;
    if (held && needed)
      return 2 * llvm::AbsoluteDifference(*held, *needed) + !isOrdered;
    return (slot.sizes.contains(bytes) ? 0 : uint64_t{1} << 62) + !isOrdered;
  }

  std::optional<size_t> takeIdleSlot(stream::AllocOp buffer, Value bytes,
                                     const Lifetime &lifetime) {
    auto *best = idle.end();
    uint64_t bestRating = std::numeric_limits<uint64_t>::max();
    for (auto *next = idle.end() - std::min(idle.size(), searchWindow); next != idle.end(); ++next)
      if (auto rating = rate(slots[*next], buffer, bytes, lifetime);
          rating && *rating <= bestRating)
        std::tie(best, bestRating) = std::pair(next, *rating);
    if (best == idle.end())
      return std::nullopt;
    size_t index = *best;
    idle.erase(best);
    return index;
  }

  Sizes &sizes;
  bool acrossStreams;
  std::vector<Slot> slots;
  /// Slots by the last use of their tenant, and those whose tenant is done.
  std::multimap<size_t, size_t> busy;
  SmallVector<size_t> idle;
};

void makeOutput(stream::AllocOp buffer) {
  OpBuilder builder(buffer);
  buffer.replaceAllUsesWith(
      stream::OutputOp::create(builder, buffer.getLoc(), buffer.getType(), buffer.getSize())
          .getResult());
  buffer.erase();
}

struct PlanMemoryPass : impl::PlanMemoryBase<PlanMemoryPass> {
  using Base::Base;

  void runOnOperation() override {
    if (getOperation().isPrivate())
      return;
    Sizes sizes(getOperation().front());
    getOperation().walk([&](stream::CommandOpInterface command) {
      if (command->getNumRegions() > 0)
        planBodies(command, sizes);
    });
    forEachHostBlock(getOperation().front(), [&](Block &block) { planBlock(block, sizes); });
  }

  /// The host places memory, and never enters a device's branch or loop. So the buffers in there
  /// share what they can, and then move out. One stream runs it all, and only one arm of a branch.
  void planBodies(Operation *command, Sizes &sizes) {
    Arena arena(sizes, acrossStreams);
    size_t start = 0;
    for (Region &region : command->getRegions()) {
      DenseMap<Value, Lifetime> lifetimes = findLifetimes(region.front());
      auto buffers = llvm::to_vector(region.getOps<stream::AllocOp>());
      sortByFirstUse(buffers, lifetimes);
      for (stream::AllocOp buffer : buffers)
        if (const Lifetime &used = lifetimes[buffer]; used.first <= used.last)
          arena.add(buffer, {start + used.first, start + used.last, {}, {}});
      start += region.front().getOperations().size();
      for (Operation &op : llvm::make_early_inc_range(region.front()))
        if (isa<stream::AllocOp, stream::ConstantOp, stream::ViewOp>(op))
          op.moveBefore(command);
    }
    arena.commit<stream::AllocOp>();
  }

  void planBlock(Block &plan, Sizes &sizes) {
    DenseMap<Value, Lifetime> lifetimes = findLifetimes(plan);
    SmallVector<SmallVector<stream::AllocOp>> stretches(1);
    for (Operation &op : llvm::make_early_inc_range(plan)) {
      auto buffer = dyn_cast<stream::AllocOp>(op);
      if (isa<stream::ReadOp>(op))
        stretches.emplace_back();
      else if (buffer && isReturned(buffer))
        makeOutput(buffer);
      else if (buffer && buffer->use_empty())
        buffer.erase();
      else if (buffer)
        stretches.back().push_back(buffer);
    }
    for (SmallVector<stream::AllocOp> &buffers : stretches) {
      sortByFirstUse(buffers, lifetimes);
      Arena arena(sizes, acrossStreams);
      for (stream::AllocOp buffer : buffers)
        arena.add(buffer, lifetimes[buffer]);
      arena.commit<stream::SlotOp>();
    }
  }
};

} // namespace
} // namespace sluice
