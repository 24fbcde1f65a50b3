#include "runtime/cpu/CpuBackend.h"

#include "runtime/cpu/Adversary.h"
#include "runtime/cpu/Poison.h"
#include "runtime/cpu/Processor.h"
#include "runtime/cpu/StepBinder.h"
#include "runtime/cpu/ThreadedScheduler.h"
#include "runtime/cpu/WorkerPool.h"
#include "runtime/device/RequireKernels.h"

namespace sluice::runtime::cpu {
namespace {

void requireNoStream(void *stream) {
  if (stream)
    fail(SLUICE_INVALID_ARGUMENT, "'stream' must be null on the CPU");
}

struct CpuFence final : Fence {
  /// Expires only once all its tasks are done.
  std::weak_ptr<Scheduler> scheduler;
  std::vector<Mark> tails;

  void wait() override {
    if (std::shared_ptr alive = scheduler.lock())
      alive->await(tails);
  }

  bool isDone() override { return std::ranges::all_of(tails, &Mark::reached); }

  void lend(void *stream) override {
    requireNoStream(stream);
    wait();
  }
};

class CpuBackend final : public Backend {
public:
  CpuBackend(const Program &program, std::shared_ptr<Workers> workers, uint64_t adversarySeed)
      : plan(program.plan()), binder(program), workers(workers), events(plan.event_count),
        streamCount(plan.stream_count + (adversarySeed ? 1 : 0)) {
    if (adversarySeed) {
      poison.emplace(plan);
      scheduler = std::make_shared<Adversary>(streamCount, plan.stream_count, adversarySeed,
                                              std::move(workers));
    } else {
      scheduler = std::make_shared<ThreadedScheduler>(streamCount, std::move(workers));
    }
    awaited.reserve(streamCount);
  }

  ~CpuBackend() override { drain(); }

  int64_t scratchBytes(std::string_view kernel, const ScratchQuery &query) const override {
    return findKernel(kernel)->scratchBytes(query);
  }

  std::unique_ptr<Fence> createFence() override {
    auto fence = std::make_unique<CpuFence>();
    fence->scheduler = scheduler;
    fence->tails.reserve(streamCount);
    return fence;
  }

  void begin(std::optional<void *> callerStream) override {
    requireNoStream(callerStream.value_or(nullptr));
    scheduler->beginCall(/*blocks=*/!callerStream);
    join(streamCount, aheadOfHost);
  }

  void admitHost() override { scheduler->await(aheadOfHost); }

  /// Poison has a stream of its own, so that it puts no order between the plan's.
  void discard(std::span<std::byte> block, size_t stage, const Frame &frame) override {
    if (!poison)
      return;
    size_t poisonStream = plan.stream_count;
    scheduler->push(poisonStream, poison->tasksFor(block, stage, frame));
    aheadOfHost[poisonStream] = scheduler->tail(poisonStream);
    for (size_t stream = 0; stream < plan.stream_count; ++stream)
      holdUntil(stream, aheadOfHost[poisonStream]);
  }

  void joinStreams() override { join(plan.stream_count, awaited); }

  void submit(size_t stage, const Frame &frame) override {
    for (const auto &step : plan.stages[stage]->steps) {
      if (const format::RecordT *record = step->command.AsRecord())
        events[record->event] = scheduler->tail(step->stream);
      else if (const format::WaitT *wait = step->command.AsWait())
        holdUntil(step->stream, events[wait->event]);
      else
        scheduler->push(step->stream, binder.bind(*step, frame));
    }
  }

  /// The plan's own order is one that its waits allow.
  void profile(size_t stage, const Frame &frame, Timeline &timeline) override {
    drain();
    for (const auto &step : plan.stages[stage]->steps)
      if (!step->command.AsRecord() && !step->command.AsWait())
        timeline.time(*step, static_cast<int32_t>(step->stream),
                      [&] { binder.run(*step, frame, *workers); });
  }

  void sync(size_t stage) override {
    awaited.clear();
    for (uint32_t event : plan.stages[stage]->syncs)
      awaited.push_back(events[event]);
    scheduler->await(awaited);
  }

  void signal(Fence &fence) override {
    markTails(streamCount, static_cast<CpuFence &>(fence).tails);
  }

  void drain() override {
    markTails(streamCount, awaited);
    scheduler->await(awaited);
  }

private:
  void markTails(size_t streams, std::vector<Mark> &tails) const {
    tails.clear();
    for (size_t stream = 0; stream < streams; ++stream)
      tails.push_back(scheduler->tail(stream));
  }

  /// Holds each of the first `streams` for the others, whose tails it leaves in `tails`.
  void join(size_t streams, std::vector<Mark> &tails) {
    markTails(streams, tails);
    for (size_t source = 0; source < streams; ++source)
      for (size_t waiter = 0; waiter < streams; ++waiter)
        if (waiter != source)
          holdUntil(waiter, tails[source]);
  }

  void holdUntil(size_t stream, const Mark &mark) {
    if (mark.reached())
      return;
    hold.clear();
    hold.append(mark);
    scheduler->push(stream, hold);
  }

  const Plan &plan;
  StepBinder binder;
  std::shared_ptr<Workers> workers;
  std::vector<Mark> events;
  /// The plan's, and one more for poison.
  size_t streamCount;
  std::optional<Poison> poison;
  std::shared_ptr<Scheduler> scheduler;
  /// By stream: the end of the earlier calls, or of the poison.
  std::vector<Mark> aheadOfHost;
  /// These two are kept so that waiting allocates nothing.
  std::vector<Mark> awaited;
  TaskList hold;
};

} // namespace

std::unique_ptr<Backend> createBackend(const Program &program, std::shared_ptr<Workers> workers,
                                       uint64_t adversarySeed) {
  requireProcessor(program.plan());
  requireKernels(program.plan(), findKernel, /*onHost=*/false);
  return std::make_unique<CpuBackend>(program, std::move(workers), adversarySeed);
}

std::shared_ptr<Workers> createWorkers(uint64_t adversarySeed) {
  return adversarySeed ? std::make_shared<WorkerPool>(1) : WorkerPool::shared();
}

} // namespace sluice::runtime::cpu
