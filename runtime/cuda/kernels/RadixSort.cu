#include "runtime/cuda/kernels/RadixPass.cuh"

namespace sluice::runtime::cuda {
namespace {

using namespace radix_sort;

/// A kernel for each step is the faster way, where the host knows about how many there are.
template <Step step, typename Key, typename Value, int items>
__global__ void __launch_bounds__(threads, blocksPerMultiprocessor)
    runStep(const __grid_constant__ Sort<Key, Value> sort, int pass) {
  __shared__ typename Pass<Key, Value, items>::Storage storage;
  awaitTurn();
  Schedule schedule(*sort.job, sort.blocks);
  if (pass < schedule.passes && blockIdx.x < tasksOf(step, schedule.parts))
    Pass<Key, Value, items>(sort, storage, schedule, pass).run(step, blockIdx.x);
}

template <Step step, int items, typename Key, typename Value>
void recordStep(Recorder &recorder, const Sort<Key, Value> &sort, int pass) {
  if (unsigned tasks = tasksOf(step, sort.blocks); tasks > 0)
    recorder.launch(runStep<step, Key, Value, items>, {tasks, threads}, sort, pass);
}

/// Steps that the job does not need cost nothing here.
template <typename Key, typename Value>
__global__ void __launch_bounds__(threads, blocksPerMultiprocessor)
    runAllSteps(const __grid_constant__ Sort<Key, Value> sort) {
  __shared__ typename Pass<Key, Value>::Storage storage;
  awaitTurn();
  Schedule schedule(*sort.job, sort.blocks);
  if (blockIdx.x >= schedule.parts)
    return;

  TaskQueue &tasks = sort.job->tasks;
  unsigned firstScan = tasksOf(Step::Count, schedule.parts);
  unsigned firstScatter = firstScan + tasksOf(Step::Scan, schedule.parts);
  unsigned tasksPerPass = firstScatter + tasksOf(Step::Scatter, schedule.parts);
  for (unsigned task = tasks.claim(); task < schedule.passes * tasksPerPass;
       task = tasks.finishAndClaim()) {
    unsigned inPass = task % tasksPerPass;
    Step step = inPass < firstScan      ? Step::Count
                : inPass < firstScatter ? Step::Scan
                                        : Step::Scatter;
    unsigned inStep = inPass - (step == Step::Count  ? 0
                                : step == Step::Scan ? firstScan
                                                     : firstScatter);
    tasks.awaitFinished(task - inStep);
    Pass<Key, Value>(sort, storage, schedule, task / tasksPerPass).run(step, inStep);
  }
}

} // namespace

template <typename Key, typename Value>
void Sort<Key, Value>::recordRadixSort(Recorder &recorder, std::optional<int> mostKeyBits) const {
  if (!mostKeyBits)
    return recorder.launch(runAllSteps<Key, Value>, {blocks, threads}, *this);
  bool isShort = capacity <= int64_t{blocks} * fewItems * threads;
  for (int pass = 0; pass < passesFor(*mostKeyBits); ++pass) {
    recordStep<Step::Count, mostItems<Key, Value>>(recorder, *this, pass);
    recordStep<Step::Scan, fewItems>(recorder, *this, pass);
    if (isShort)
      recordStep<Step::Scatter, fewItems>(recorder, *this, pass);
    else
      recordStep<Step::Scatter, mostItems<Key, Value>>(recorder, *this, pass);
  }
}

template void Sort<uint32_t>::recordRadixSort(Recorder &, std::optional<int>) const;
template void Sort<uint32_t, uint32_t>::recordRadixSort(Recorder &, std::optional<int>) const;
template void Sort<uint32_t, uint64_t>::recordRadixSort(Recorder &, std::optional<int>) const;
template void Sort<uint64_t>::recordRadixSort(Recorder &, std::optional<int>) const;
template void Sort<uint64_t, uint32_t>::recordRadixSort(Recorder &, std::optional<int>) const;
template void Sort<uint64_t, uint64_t>::recordRadixSort(Recorder &, std::optional<int>) const;

} // namespace sluice::runtime::cuda
