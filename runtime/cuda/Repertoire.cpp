// A library kernel picks its functions by types, capacities and alignment. So each call is recorded
// with made-up addresses, at its constant sizes and at samples of the others.

#include "runtime/cuda/Repertoire.h"

#include "runtime/cuda/Conditions.h"
#include "runtime/cuda/Transfers.h"
#include "runtime/cuda/kernels/Library.h"
#include "runtime/library/Signature.h"

#include <algorithm>

namespace sluice::runtime::cuda {
namespace {

/// One for each method that some kernel has. A test finds any method that falls between them.
constexpr std::array<int64_t, 8> samples = {0, 1, 3, 1 << 12, 1 << 14, 1 << 18, 1 << 22, INT32_MAX};
/// More elements or bytes than any memory holds, and far from overflow.
constexpr int64_t tooMany = int64_t{1} << 50;
/// Only `adamw` has more dynamic extents, and those choose nothing.
constexpr size_t mostSampled = 5;

constexpr uintptr_t alignedAddress = 256, misalignedAddress = 257;

/// A real call is recorded only once it has its memory, and kernels rely on that.
bool fitsMemory(const LibraryKernel &kernel, const Operands &operands) {
  std::array<ElementType, maxOperands> types;
  std::array<int64_t, maxOperands> capacities;
  std::ranges::transform(operands.reads, types.begin(), &Array::type);
  std::ranges::transform(operands.extents, capacities.begin(), &Extent::capacity);
  return scratchBound(kernel.name, {{types.data(), operands.reads.size()},
                                    {capacities.data(), operands.extents.size()}}) < tooMany;
}

class Survey final : public Recorder {
public:
  Survey(const Plan &plan, const Chip &chip) : plan(plan), chip(chip) {}

  void add(const format::CallT &call) {
    auto *aligned = reinterpret_cast<uint64_t *>(alignedAddress);
    std::vector<Extent> extents(call.extents.size(), {1, nullptr});
    std::vector<int64_t *> dynamic;
    for (size_t index = 0; index < extents.size(); ++index) {
      const format::SizeT &size = *plan.sizes[call.extents[index].size()];
      if (size.op == format::SizeOp::Constant)
        extents[index].capacity = std::max<int64_t>(size.constant, 0);
      else if (dynamic.size() < mostSampled)
        dynamic.push_back(&extents[index].capacity);
      if (call.extents[index].buffer() >= 0)
        extents[index].count = reinterpret_cast<int64_t *>(aligned);
    }
    // A large constant may be a mere limit on ids, so one sample always has room.
    int64_t room = tooMany;
    for (const Extent &extent : extents)
      room = std::max(room / std::max<int64_t>(extent.capacity, 1), samples.back());
    for (uintptr_t address : {alignedAddress, misalignedAddress}) {
      std::vector reads = arraysOf(call.reads, address), writes = arraysOf(call.writes, address);
      Operands operands{reads, writes, extents, aligned, call.errors < 0 ? nullptr : aligned, 0};
      sample(*findKernel(call.kernel), operands, dynamic, room);
    }
  }

  void record(const void *function, Geometry, std::span<const Argument>) override {
    functions.insert(function);
  }

  void delegate(const VendorCall &) override {}

  std::set<const void *> functions;

private:
  std::vector<Array> arraysOf(std::span<const format::Operand> operands,
                              uintptr_t argumentAddress) const {
    std::vector<Array> arrays;
    for (const format::Operand &operand : operands) {
      bool isArgument = plan.buffers[operand.buffer()]->kind == format::BufferKind::Argument;
      arrays.push_back({reinterpret_cast<void *>(isArgument ? argumentAddress : alignedAddress),
                        libraryType(operand.element())});
    }
    return arrays;
  }

  /// Records the kernel at each choice of samples for `capacities` whose product fits `room`.
  void sample(const LibraryKernel &kernel, const Operands &operands,
              std::span<int64_t *const> capacities, int64_t room) {
    if (capacities.empty()) {
      if (fitsMemory(kernel, operands))
        kernel.record(operands, chip, *this);
      return;
    }
    for (int64_t capacity : samples) {
      if (capacity > room)
        break;
      *capacities.front() = capacity;
      sample(kernel, operands, capacities.subspan(1), room / std::max<int64_t>(capacity, 1));
    }
  }

  const Plan &plan;
  const Chip &chip;
};

} // namespace

std::set<const void *> findRepertoire(const Plan &plan, const Chip &chip) {
  Survey survey(plan, chip);
  // One kernel does all copies and clears, and nearly every plan has some.
  recordClear(nullptr, 0, chip, survey);
  for (const auto &stage : plan.stages)
    forEachStep(stage->steps, [&](const format::StepT &step) {
      if (const format::CallT *call = step.command.AsCall())
        survey.add(*call);
      else if (step.command.AsIf() || step.command.AsWhile())
        survey.functions.insert(ConditionKernel(0, nullptr).parameters().func);
    });
  return std::move(survey.functions);
}

} // namespace sluice::runtime::cuda
