#include "runtime/cuda/GeneratedKernels.h"

#include "runtime/cuda/Selection.h"
#include "runtime/support/Error.h"

namespace sluice::runtime::cuda {

GeneratedKernels::GeneratedKernels(const Plan &plan, const Chip &chip)
    : plan(plan), multiprocessors(chip.multiprocessors) {
  if (plan.gpu_code.empty())
    fail(SLUICE_UNAVAILABLE,
         "the program was compiled for the CPU alone; compile it with --target sm_{}",
         chip.architecture);
  if (std::ranges::all_of(plan.kernels,
                          [](const auto &kernel) { return kernel->gpu_variants.empty(); }))
    return;

  SelectedCode code = selectCode(plan, chip.architecture);
  cudaLibrary_t loaded;
  SLUICE_CUDA_CALL(cudaLibraryLoadData, &loaded, code.image, nullptr, nullptr, 0, nullptr, nullptr,
                   0);
  library.reset(loaded);
  waiting = code.architecture >= 90;

  for (const auto &kernel : plan.kernels) {
    variants.emplace_back();
    for (const auto &variant : kernel->gpu_variants)
      variants.back().push_back(load(*variant));
  }
}

GeneratedKernels::Variant GeneratedKernels::load(const format::GpuVariantT &variant) const {
  cudaKernel_t function;
  cudaError_t error = cudaLibraryGetKernel(&function, library.get(), variant.symbol.c_str());
  if (error == cudaErrorSymbolNotFound)
    fail(SLUICE_INVALID_PROGRAM, "malformed program: the GPU code lacks '{}'", variant.symbol);
  check(error, "cudaLibraryGetKernel");
  // This also puts the kernel on the device, which would otherwise stall the first call.
  int occupancy;
  SLUICE_CUDA_CALL(cudaOccupancyMaxActiveBlocksPerMultiprocessor, &occupancy, function,
                   format::blockThreads, 0);
  return {function, occupancy * format::blockThreads};
}

void GeneratedKernels::record(const format::LaunchT &launch, const Frame &frame,
                              Recorder &recorder) {
  SelectedVariant selected = selectVariant(*plan.kernels[launch.kernel], launch, frame);
  const Variant &variant = variants[launch.kernel][selected.index];
  int64_t resident = std::max(variant.residentThreads / (selected.blockX * selected.blockY), 1U);
  auto blocks =
      static_cast<unsigned>(std::clamp<int64_t>(selected.blocks, 1, resident * multiprocessors));

  arguments.clear();
  for (uint32_t buffer : launch.buffers)
    arguments.push_back({static_cast<const void *>(&frame.buffers[buffer]), sizeof(void *)});
  for (uint32_t size : launch.sizes)
    arguments.push_back({&frame.sizes[size], sizeof(int64_t)});
  recorder.record(variant.function, {blocks, {selected.blockX, selected.blockY}}, arguments);
}

} // namespace sluice::runtime::cuda
