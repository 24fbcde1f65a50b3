#include "runtime/cpu/HostSteps.h"

#include "runtime/cpu/Processor.h"
#include "runtime/cpu/WorkerPool.h"
#include "runtime/device/RequireKernels.h"

namespace sluice::runtime::cpu {

HostSteps::HostSteps(const Program &program, std::shared_ptr<Workers> workers)
    : binder(program), workers(std::move(workers)) {
  const Plan &plan = program.plan();
  requireKernels(plan, findKernel, /*onHost=*/true);
  for (const auto &stage : plan.stages) {
    for (const auto &step : stage->host_steps) {
      if (step->command.AsLaunch())
        requireProcessor(plan);
      if (!this->workers && !step->command.AsCallback())
        this->workers = WorkerPool::shared();
    }
  }
}

void HostSteps::run(const format::StepT &step, const Frame &frame) {
  binder.run(step, frame, *workers);
}

} // namespace sluice::runtime::cpu
