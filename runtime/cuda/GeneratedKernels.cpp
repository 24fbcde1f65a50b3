#include "runtime/cuda/GeneratedKernels.h"

#include "runtime/cuda/Selection.h"
#include "runtime/support/Error.h"

namespace sluice::runtime::cuda {

GeneratedKernels::GeneratedKernels(const Plan &plan, const Chip &chip)
    : plan(plan), multiprocessors(chip.multiprocessors), spareSharedBytes(chip.maxSharedBytes) {
  requireGpuSupport(plan, chip.architecture);
  if (std::ranges::all_of(plan.kernels,
                          [](const auto &kernel) { return kernel->gpu_variants.empty(); }))
    return;

  SelectedCode code = selectCode(plan, chip.architecture);
  cudaLibrary_t loaded;
  SLUICE_CUDA_CALL(cudaLibraryLoadData, &loaded, code.image, nullptr, nullptr, 0, nullptr, nullptr,
                   0);
  library.reset(loaded);
  architecture = code.architecture;

  for (const auto &kernel : plan.kernels) {
    variants.emplace_back();
    for (const auto &variant : kernel->gpu_variants)
      variants.back().push_back(existsFor(*variant, architecture) ? load(*variant, chip)
                                                                  : Variant{});
  }
}

GeneratedKernels::Variant GeneratedKernels::load(const format::GpuVariantT &variant,
                                                 const Chip &chip) {
  cudaKernel_t function;
  cudaError_t error = cudaLibraryGetKernel(&function, library.get(), variant.symbol.c_str());
  if (error == cudaErrorSymbolNotFound)
    fail(SLUICE_INVALID_PROGRAM, "malformed program: the GPU code lacks '{}'", variant.symbol);
  check(error, "cudaLibraryGetKernel");
  // Either query also puts the kernel on the device, which would otherwise stall the first call.
  if (variant.cached_bytes > 0 || variant.row_blocks > 1) {
    cudaFuncAttributes attributes;
    SLUICE_CUDA_CALL(cudaFuncGetAttributes, &attributes, function);
    spareSharedBytes = std::min(
        spareSharedBytes, chip.maxSharedBytes - static_cast<int64_t>(attributes.sharedSizeBytes));
    // Shared memory or the clusters decide, and about so many fit.
    return {function, format::maxRowThreads};
  }
  int occupancy;
  SLUICE_CUDA_CALL(cudaOccupancyMaxActiveBlocksPerMultiprocessor, &occupancy, function,
                   format::blockThreads, 0);
  return {function, occupancy * format::blockThreads};
}

void GeneratedKernels::record(const format::LaunchT &launch, const Frame &frame,
                              Recorder &recorder) {
  const format::KernelT &kernel = *plan.kernels[launch.kernel];
  SelectedVariant selected = selectVariant(kernel, launch, frame, architecture, spareSharedBytes);
  const Variant &variant = variants[launch.kernel][selected.index];
  unsigned cluster = kernel.gpu_variants[selected.index]->row_blocks;
  int64_t resident = std::max(variant.residentThreads / (selected.blockX * selected.blockY), 1U);
  // Multiprocessors differ in speed, and blocks that wait their turn go to the faster ones.
  int64_t most = std::max(resident * multiprocessors / cluster, selected.busyBlocks);
  auto blocks =
      static_cast<unsigned>(std::clamp<int64_t>(std::min(selected.blocks, most), 1, INT32_MAX));

  arguments.clear();
  for (uint32_t buffer : launch.buffers)
    arguments.push_back({static_cast<const void *>(&frame.buffers[buffer]), sizeof(void *)});
  for (uint32_t size : launch.sizes)
    arguments.push_back({&frame.sizes[size], sizeof(int64_t)});
  recorder.record(variant.function,
                  {.grid = {blocks, 1, cluster},
                   .block = {selected.blockX, selected.blockY},
                   .sharedBytes = static_cast<unsigned>(selected.sharedBytes),
                   .hasClusters = cluster > 1},
                  arguments);
}

} // namespace sluice::runtime::cuda
