#include "runtime/executor/Context.h"

#include "runtime/cuda/Platform.h"
#include "runtime/device/Orphans.h"
#include "runtime/executor/Checks.h"
#include "runtime/executor/Sizes.h"
#include "runtime/support/Error.h"

#include <functional>

namespace sluice::runtime {
namespace {

void requireCapturable(const Plan &plan) {
  auto needsHost = [](const auto &stage) {
    return !stage->syncs.empty() || !stage->host_steps.empty() || stage->jump >= 0;
  };
  auto isRead = [](const auto &size) { return size->op == format::SizeOp::Read; };
  if (std::ranges::any_of(plan.stages, needsHost) || std::ranges::any_of(plan.sizes, isRead))
    fail(SLUICE_INVALID_ARGUMENT,
         "'{}' cannot be captured into a CUDA graph, since it has a host sync or a host op; "
         "'sluice explain' says where. The capture is still valid",
         plan.name);
}

} // namespace

Context::Context(std::shared_ptr<const Program> program, DLDevice device,
                 std::unique_ptr<Backend> backend, std::shared_ptr<cpu::Workers> workers)
    : program(std::move(program)), device(device), hostSteps(*this->program, std::move(workers)),
      callbacks(this->program->plan()), arguments(this->program->plan(), device),
      buffers(this->program->plan(), device),
      failures(std::make_shared<FailureLog>(this->program->plan(), device)),
      pool(std::make_shared<ResultPool>(this->program, device, /*recycles=*/true)),
      backend(std::move(backend)) {}

Context::Context(const Context &original, std::unique_ptr<Backend> backend)
    : program(original.program), device(original.device), hostSteps(*program, nullptr),
      callbacks(program->plan()), arguments(program->plan(), device),
      buffers(program->plan(), device, &original.buffers), failures(original.failures),
      pool(std::make_shared<ResultPool>(program, device, /*recycles=*/false)),
      backend(std::move(backend)) {}

ResultPool::Lease Context::run(Timeline *timeline) {
  latestCall = Progress::Finished;
  ResultPool::Lease call = submit(std::nullopt, &Results::finishNow, timeline);
  call->wait();
  return call;
}

ResultPool::Lease Context::enqueue(void *stream) {
  latestCall = Progress::Finished;
  if (std::optional<uint64_t> capture = backend->findCapture(stream))
    return addToCapture(*capture, stream);
  ResultPool::Lease call = submit(stream, &Results::finishLater);
  latestCall = Progress::Enqueued;
  return call;
}

ResultPool::Lease Context::addToCapture(uint64_t capture, void *stream) {
  requireCapturable(program->plan());
  std::shared_ptr<Context> maker = twin.context.lock();
  if (!maker || twin.capture != capture || twin.shapeVersion != arguments.shapeVersion()) {
    maker.reset(new Context(*this, cuda::createCaptureBackend(program->plan(), device.device_id)));
    cuda::giveToCapture(device.device_id, stream, maker);
    twin = {maker, capture, arguments.shapeVersion()};
  }
  latestCall = Progress::Captured;
  maker->arguments.bindLike(arguments);
  return maker->submit(stream, &Results::finishCaptured);
}

void Context::keep(Owner owner) {
  if (latestCall != Progress::Captured)
    destroyOrphans();
  owners.releaseFinished();
  if (latestCall == Progress::Enqueued)
    return owners.holdUntilDone(owner, *backend);
  if (std::shared_ptr maker = latestCall == Progress::Captured ? twin.context.lock() : nullptr)
    return maker->owners.holdForLife(owner);
  owner.release(owner.object);
}

void Context::check(bool wait) {
  if (!wait && !failures->hasFailure())
    return;
  backend->begin(std::nullopt);
  backend->drain();
  failures->raise();
}

ResultPool::Lease Context::submit(std::optional<void *> callerStream, Ending end,
                                  Timeline *timeline) {
  const Plan &plan = program->plan();
  callbacks.requireReady();
  cuda::ProfilerRange range(plan.name);
  backend->begin(callerStream);
  arguments.prepare(*backend);
  ResultPool::Lease call = pool->take(*backend, failures);
  buffers.beginCall();

  bool started = false;
  try {
    for (size_t index = 0; index < plan.stages.size();) {
      prepareStage(index, *call);
      started = true;
      index = runStage(index, call->frame(), timeline);
    }
    std::invoke(end, *call, *backend);
  } catch (...) {
    // The steps that clear the error record will not run. A check that it names came first, and
    // may be the cause of this failure, so that one is reported instead.
    if (started) {
      backend->abandon();
      buffers.takeErrors(*failures);
    }
    throw;
  }
  return call;
}

void Context::prepareStage(size_t index, Results &call) {
  Frame &frame = call.frame();
  if (index > 0) {
    computeSizes(index, frame);
  } else if (frame.shapeVersion != arguments.shapeVersion()) {
    // The first stage has nothing to read back, so its sizes follow from the shapes alone.
    frame.shapeVersion = 0;
    computeSizes(index, frame);
    frame.shapeVersion = arguments.shapeVersion();
  }
  buffers.place(index, arguments, call, *backend);
}

size_t Context::runStage(size_t index, const Frame &frame, Timeline *timeline) {
  const format::StageT &stage = *program->plan().stages[index];
  if (!stage.host_steps.empty())
    backend->admitHost();
  for (const auto &step : stage.host_steps) {
    if (timeline)
      timeline->time(*step, Timeline::hostStream, [&] { runHostStep(*step, frame); });
    else
      runHostStep(*step, frame);
  }
  if (timeline) {
    backend->profile(index, frame, *timeline);
  } else {
    if (!stage.steps.empty())
      backend->submit(index, frame);
    if (!stage.syncs.empty())
      backend->sync(index);
  }
  bool jumps = stage.jump >= 0 && (stage.jump_unless < 0 || frame.sizes[stage.jump_unless] == 0);
  return jumps ? stage.jump : index + 1;
}

void Context::runHostStep(const format::StepT &step, const Frame &frame) {
  cuda::ProfilerRange range(step.name);
  if (step.command.AsCallback())
    callbacks.run(step, frame);
  else
    hostSteps.run(step, frame);
}

void Context::computeSizes(size_t index, Frame &frame) {
  const Plan &plan = program->plan();
  const format::StageT &stage = *plan.stages[index];
  uint32_t firstSize = index == 0 ? 0 : plan.stages[index - 1]->sizes_end;
  for (uint32_t size = firstSize; size < stage.sizes_end; ++size)
    frame.sizes[size] = evaluateSize(plan, size, frame, arguments, *backend);
  testRequirements(plan, stage, frame);
}

} // namespace sluice::runtime
