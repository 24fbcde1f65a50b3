#include "tools/sluice/Device.h"

#include "sluice/compiler.h"
#include "tools/sluice/Errors.h"
#include "tools/sluice/Summary.h"

namespace sluice::cli {

std::string deviceName(DLDevice device) {
  return device.device_type == kDLCPU ? "cpu" : fmt::format("cuda:{}", device.device_id);
}

DLDevice chooseDevice(std::optional<DLDevice> requested) {
  if (requested && requested->device_type == kDLCPU)
    return cpu;
  int32_t gpus = sluice_cuda_device_count();
  if (!requested)
    return gpus > 0 ? DLDevice{kDLCUDA, 0} : cpu;
  if (requested->device_id >= gpus)
    fail("cannot run on {}: {}", deviceName(*requested),
         !supportsCuda() ? "this Sluice was built without CUDA; use --device cpu"
         : gpus == 0     ? "found no NVIDIA GPU with a working driver; use --device cpu"
                         : "found only " + counted(gpus, "GPU"));
  return *requested;
}

std::string targetOf(DLDevice device) {
  if (device.device_type == kDLCPU)
    return "cpu";
  int32_t architecture = 0;
  check(sluice_cuda_architecture(device.device_id, &architecture));
  return fmt::format("sm_{}", architecture);
}

PlacedContext createContext(const Program &program, DLDevice device, bool mayUseCpu,
                            uint64_t adversarySeed) {
  sluice_context_options options = {.size = sizeof(options),
                                    .device = device,
                                    .disable_graphs = 0,
                                    .adversary_seed = adversarySeed};
  sluice_context *context = nullptr;
  sluice_status status = sluice_context_create(program.get(), &options, &context);
  if (status == SLUICE_UNAVAILABLE && mayUseCpu && device.device_type != kDLCPU) {
    fmt::print(stderr, "sluice: note: running on the CPU instead of {}: {}\n", deviceName(device),
               sluice_last_error());
    return createContext(program, cpu, false, adversarySeed);
  }
  withContext("cannot run on " + deviceName(device), [&] { check(status); });
  return {Context(context), device};
}

} // namespace sluice::cli
