#pragma once

#include "tools/sluice/Device.h"
#include "tools/sluice/DeviceValue.h"
#include "tools/sluice/Signature.h"
#include "tools/sluice/Timings.h"

#include <cstdint>
#include <deque>

namespace sluice::cli {

/// A context together with its arguments and its latest results.
class Execution {
public:
  explicit Execution(PlacedContext placed)
      : device(placed.device), context(std::move(placed.context)) {}

  /// Uploads an argument. Call it for each one, in order.
  void bind(const Parameter &argument, const formats::Value &value);

  void step();

  /// Runs one step, and times each kernel.
  Profile profile();

  /// A result of the last step, or a state argument after it.
  formats::Value fetch(const Parameter &output);

  const DLDevice device;

private:
  /// Declared before the context, which borrows them.
  std::deque<DeviceValue> arguments;
  Context context;
  Results results;
};

} // namespace sluice::cli
