#pragma once

#include "runtime/device/Backend.h"

#include <list>

namespace sluice::runtime {

/// Something of the caller's that keeps a call's arguments alive.
struct Owner {
  void *object;
  void (*release)(void *);
};

/// Holds owners until their calls have finished, or until it goes itself, after the back end.
class Owners {
public:
  Owners() = default;
  Owners(const Owners &) = delete;
  Owners &operator=(const Owners &) = delete;
  ~Owners();

  /// Until all that the back end has been given is done.
  void holdUntilDone(Owner owner, Backend &backend);
  void holdForLife(Owner owner) { held.push_back({owner, nullptr}); }

  void releaseFinished();

private:
  struct Entry {
    Owner owner;
    std::unique_ptr<Fence> fence;
  };

  /// The oldest first.
  std::list<Entry> held;
  /// Kept for their fences.
  std::list<Entry> spare;
};

} // namespace sluice::runtime
