#include "passes/Passes.h"
#include "passes/analysis/Lifetimes.h"
#include "passes/analysis/Sizes.h"

#include <llvm/Support/CheckedArithmetic.h>
#include <mlir/Dialect/Utils/StaticValueUtils.h>

#include <map>

using namespace mlir;

namespace sluice {

#define GEN_PASS_DEF_PLANMEMORY
#include "passes/Passes.h.inc"

namespace {

/// How many of the slots that were freed last are tried, which keeps the pass linear.
constexpr size_t searchWindow = 64;
/// How many results a guest may choose from, for the same reason.
constexpr size_t mostOutputsOfGuest = 8;
/// A result of a fixed size below this is not worth lending.
constexpr int64_t leastLentBytes = 256;

struct Tenant {
  stream::AllocOp buffer;
  Value bytes;
  /// The results that it may lie in instead.
  SmallVector<Value> outputs;
};

struct Slot {
  SmallVector<Tenant> tenants;
  /// The most that a tenant needs, if all their sizes are fixed.
  std::optional<int64_t> fixedBytes;
  /// That of the last tenant.
  Lifetime lifetime;
  /// Those of its tenants, in bytes.
  llvm::SmallDenseSet<Value> sizes = {};
};

struct Result {
  stream::OutputOp output;
  Lifetime lifetime;
};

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

template <typename Buffer>
std::optional<int64_t> fixedBytesOf(Buffer buffer) {
  std::optional<int64_t> elements = getConstantIntValue(buffer.getSize());
  return elements ? llvm::checkedMul(*elements, buffer.getType().getElementBytes()) : elements;
}

/// The results that the plan is sure to write first only once it is done with the buffer. They are
/// in the order of their first use. Whether it fits is mostly known only when arguments are bound.
SmallVector<Value> findOutputsAfter(stream::AllocOp buffer, const Lifetime &lifetime,
                                    ArrayRef<Result> results) {
  SmallVector<Value> outputs;
  if (lifetime.isNested || buffer.getType().getHost())
    return outputs;
  int64_t needed = std::max(fixedBytesOf(buffer).value_or(0), leastLentBytes);
  const auto *later = llvm::partition_point(
      results, [&](const Result &result) { return result.lifetime.first <= lifetime.last; });
  for (const Result &result : ArrayRef(later, results.end()).take_front(searchWindow)) {
    stream::OutputOp output = result.output;
    if (outputs.size() < mostOutputsOfGuest && result.lifetime.before.covers(lifetime.uses) &&
        stream::placeOf(output) == stream::placeOf(buffer) &&
        fixedBytesOf(output).value_or(needed) >= needed)
      outputs.push_back(output);
  }
  return outputs;
}

/// The runtime places guests together with their slots and outputs, so no host stop may part them.
void gatherGuests(ArrayRef<stream::GuestOp> guests) {
  SetVector<Operation *> ops;
  for (stream::GuestOp guest : guests) {
    for (Value holder : guest->getOperands().drop_front())
      ops.insert(holder.getDefiningOp());
    ops.insert(guest);
  }
  if (ops.empty())
    return;
  if (Operation *first = *llvm::min_element(ops, comesBefore); first != ops.front())
    ops.front()->moveBefore(first);
  for (auto [previous, op] : llvm::zip(ops, llvm::drop_begin(ops)))
    op->moveAfter(previous);
}

/// Plans buffers whose sizes all become known at once.
class Arena {
public:
  Arena(Sizes &sizes, bool acrossStreams) : sizes(sizes), acrossStreams(acrossStreams) {}

  /// In the order of their first use.
  void add(stream::AllocOp buffer, const Lifetime &lifetime, SmallVector<Value> outputs = {}) {
    for (; !busy.empty() && busy.begin()->first < lifetime.first; busy.erase(busy.begin()))
      idle.push_back(busy.begin()->second);
    Value bytes = sizes.mul(buffer.getSize(), sizes.constant(buffer.getType().getElementBytes()));
    size_t index = takeIdleSlot(buffer, bytes, lifetime).value_or(slots.size());
    if (index == slots.size())
      slots.push_back({{}, 0, lifetime});
    Slot &slot = slots[index];
    slot.tenants.push_back({buffer, bytes, std::move(outputs)});
    slot.sizes.insert(bytes);
    std::optional<int64_t> fixed = getConstantIntValue(bytes);
    slot.fixedBytes = fixed && slot.fixedBytes ? std::max(fixed, slot.fixedBytes) : std::nullopt;
    slot.lifetime = lifetime;
    if (!lifetime.isOpaque)
      busy.emplace(lifetime.last, index);
  }

  /// Gives each slot's tenants one `Memory` op.
  template <typename Memory>
  void commit() {
    SmallVector<stream::GuestOp> guests;
    for (Slot &slot : slots) {
      stream::AllocOp first =
          llvm::min_element(slot.tenants, [](const Tenant &left, const Tenant &right) {
            return comesBefore(left.buffer, right.buffer);
          })->buffer;
      OpBuilder builder(first);
      auto type = stream::BufferType::get(builder.getI8Type(), first.getType().getPlace());
      Value shared = Memory::create(builder, first.getLoc(), type, bytesWithoutGuests(slot));
      for (auto &[buffer, bytes, outputs] : slot.tenants) {
        builder.setInsertionPoint(buffer);
        Value memory = outputs.empty()
                           ? shared
                           : guests.emplace_back(stream::GuestOp::create(
                                 builder, buffer.getLoc(), type, bytes, shared, outputs));
        if (buffer.getType() != type)
          memory = stream::ViewOp::create(builder, buffer.getLoc(), buffer.getType(), memory);
        buffer.replaceAllUsesWith(memory);
        buffer.erase();
      }
    }
    gatherGuests(guests);
  }

private:
  Value bytesWithoutGuests(const Slot &slot) {
    SetVector<Value> needs;
    for (const Tenant &tenant : slot.tenants)
      if (tenant.outputs.empty())
        needs.insert(tenant.bytes);
    Value most = needs.empty() ? sizes.constant(0) : needs.front();
    for (Value bytes : needs)
      most = sizes.max(most, bytes);
    return most;
  }

  /// Lower is better. Sizes are symbolic, so the best fit is a slot of the same size, and then one
  /// that is likewise fixed or growing. Reuse that needs a wait comes last.
  std::optional<uint64_t> rate(Slot &slot, stream::AllocOp buffer, Value bytes,
                               const Lifetime &lifetime) const {
    stream::BufferType type = buffer.getType();
    std::optional<int64_t> held = slot.fixedBytes, needed = getConstantIntValue(bytes);
    bool isOrdered = lifetime.before.covers(slot.lifetime.uses);
    if (lifetime.isOpaque || stream::placeOf(slot.tenants.front().buffer) != type.getPlace() ||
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

stream::OutputOp makeOutput(stream::AllocOp buffer) {
  OpBuilder builder(buffer);
  auto output =
      stream::OutputOp::create(builder, buffer.getLoc(), buffer.getType(), buffer.getSize());
  buffer.replaceAllUsesWith(output.getResult());
  buffer.erase();
  return output;
}

/// The buffers of a block between two reads by the host.
struct Stretch {
  SmallVector<stream::AllocOp> temporaries;
  /// Those that can take guests.
  std::vector<Result> results;
};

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
    std::vector<Stretch> stretches(1);
    for (Operation &op : llvm::make_early_inc_range(plan)) {
      auto buffer = dyn_cast<stream::AllocOp>(op);
      if (isa<stream::ReadOp>(op)) {
        stretches.emplace_back();
      } else if (buffer && isReturned(buffer)) {
        Lifetime lifetime = lifetimes.lookup(buffer);
        stream::OutputOp output = makeOutput(buffer);
        if (lifetime.startsWithWrite && !lifetime.isOpaque)
          stretches.back().results.push_back({output, lifetime});
      } else if (buffer && buffer->use_empty()) {
        buffer.erase();
      } else if (buffer) {
        stretches.back().temporaries.push_back(buffer);
      }
    }
    for (auto &[buffers, results] : stretches) {
      sortByFirstUse(buffers, lifetimes);
      llvm::sort(results, [](const Result &left, const Result &right) {
        return left.lifetime.first != right.lifetime.first
                   ? left.lifetime.first < right.lifetime.first
                   : comesBefore(left.output, right.output);
      });
      Arena arena(sizes, acrossStreams);
      for (stream::AllocOp buffer : buffers)
        arena.add(buffer, lifetimes[buffer], findOutputsAfter(buffer, lifetimes[buffer], results));
      arena.commit<stream::SlotOp>();
    }
  }
};

} // namespace
} // namespace sluice
