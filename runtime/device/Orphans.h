#pragma once

#include <list>
#include <memory>

/// What a caller's CUDA graph has let go of. CUDA says so on a thread that may not call it, so the
/// objects wait here for a thread that may.
namespace sluice::runtime {

using Orphans = std::list<std::shared_ptr<void>>;

/// Takes them all, and destroys none.
void abandon(Orphans &orphans) noexcept;

void destroyOrphans() noexcept;

} // namespace sluice::runtime
