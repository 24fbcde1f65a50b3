#include "runtime/executor/Owners.h"

namespace sluice::runtime {

Owners::~Owners() {
  for (const Entry &entry : held)
    entry.owner.release(entry.owner.object);
}

void Owners::holdUntilDone(Owner owner, Backend &backend) {
  if (spare.empty())
    spare.push_back({owner, backend.createFence()});
  spare.front().owner = owner;
  backend.signal(*spare.front().fence);
  held.splice(held.end(), spare, spare.begin());
}

void Owners::releaseFinished() {
  while (!held.empty() && held.front().fence->isDone()) {
    Owner owner = held.front().owner;
    spare.splice(spare.begin(), held, held.begin());
    owner.release(owner.object);
  }
}

} // namespace sluice::runtime
