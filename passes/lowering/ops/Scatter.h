#pragma once

#include "passes/lowering/Rules.h"

namespace sluice {

/// The ops that write at given indices or under a mask: into a copy of a tensor, or into a state.
void addScatterRules(Rules &rules);
/// Those under a mask. `addScatterRules` adds them too.
void addMaskedUpdateRules(Rules &rules);

} // namespace sluice
