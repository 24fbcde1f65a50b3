#pragma once

#include "runtime/cpu/Workers.h"
#include "runtime/device/Backend.h"
#include "runtime/loader/Program.h"

namespace sluice::runtime::cpu {

/// The CPU as an asynchronous device: it orders nothing but what the plan's streams and events do.
/// A seed other than 0 makes it an adversary. The program outlives the back end.
std::unique_ptr<Backend> createBackend(const Program &program, std::shared_ptr<Workers> workers,
                                       uint64_t adversarySeed);

/// For the back end and the host steps to share. An adversary's have no threads.
std::shared_ptr<Workers> createWorkers(uint64_t adversarySeed);

} // namespace sluice::runtime::cpu
