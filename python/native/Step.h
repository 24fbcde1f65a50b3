#pragma once

#include "python/native/Context.h"
#include "python/native/Operands.h"

namespace sluice::python {

/// Makes one call on the device that the operands are on. `program` has the callbacks.
/// With no stream it also waits, unless the operands' own stream is being captured.
std::shared_ptr<Call> runStep(nb::handle program, ContextPool &contexts,
                              const std::shared_ptr<const Operands> &operands, HeldStream stream);

} // namespace sluice::python
