#pragma once

#include "runtime/device/Frame.h"
#include "runtime/include/sluice/runtime.h"

#include <string_view>
#include <vector>

namespace sluice::runtime {

/// The functions that the caller has given a context for its program's callbacks.
class Callbacks {
public:
  explicit Callbacks(const Plan &plan) : plan(plan), functions(plan.callbacks.size()) {}

  void set(std::string_view name, sluice_callback function, void *user);

  /// Refuses a call that lacks a function, or that comes from within one.
  void requireReady() const;

  /// Fails instead if a check has.
  void run(const format::StepT &step, const Frame &frame);

private:
  struct Function {
    sluice_callback call = nullptr;
    void *user = nullptr;
  };

  const Plan &plan;
  std::vector<Function> functions;
  bool isRunning = false;
  /// These two are kept so that a callback allocates nothing.
  std::vector<int64_t> shapes;
  std::vector<DLTensor> tensors;
};

} // namespace sluice::runtime
