#include "python/native/Call.h"

#include "python/native/Failure.h"
#include "python/native/Helpers.h"

#include <algorithm>

namespace sluice::python {

DLTensor &partOf(sluice_value &value, Part part) {
  if (part == Part::Values)
    return value.values;
  return part == Part::Indices ? value.indices : value.offsets;
}

void hold(std::vector<nb::object> &owners, const HeldStream &stream) {
  auto isOwner = [&](nb::handle known) { return known.is(stream.owner); };
  if (stream.owner && std::ranges::none_of(owners, isOwner))
    owners.push_back(stream.owner);
}

Call::~Call() { sluice_results_release(results); }

template <typename Function>
auto Call::locked(const Function &function) {
  return withoutGil([&] {
    std::scoped_lock lock(mutex);
    return function();
  });
}

bool Call::isCapturing() const {
  return isCaptured && cuda::Stream{device.device_id, stream.handle}.isCapturing();
}

void Call::wait() {
  if (!isFinished())
    check(locked([&] { return sluice_results_wait(results); }));
  hasSucceeded = true;
}

sluice_pending Call::peek(size_t index) {
  sluice_pending pending;
  std::scoped_lock lock(mutex);
  check(sluice_results_peek(results, index, &pending));
  return pending;
}

Tensor Call::get(size_t index, Part part) {
  wait();
  return locked([&] {
    sluice_value value;
    check(sluice_results_get(results, index, &value));
    return Tensor::of(partOf(value, part));
  });
}

void Call::lend(const HeldStream &borrower) {
  hold(borrowers, borrower);
  auto *handle = reinterpret_cast<void *>(borrower.handle);
  check(locked([&] { return sluice_results_lend(results, handle); }));
}

} // namespace sluice::python
