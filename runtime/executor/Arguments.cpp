#include "runtime/executor/Arguments.h"

#include "runtime/support/Error.h"
#include "runtime/support/Overlap.h"

namespace sluice::runtime {

Arguments::Arguments(const Plan &plan, DLDevice device)
    : plan(plan), device(device), bindings(plan.arguments.size()) {}

void Arguments::bind(size_t index, const sluice_value &value) {
  if (index >= bindings.size())
    fail(SLUICE_INVALID_ARGUMENT, "the argument index must be below {}, got {}", bindings.size(),
         index);
  readBinding(*plan.arguments[index], device, value, candidate);
  if (!bindings[index] || bindings[index]->extents != candidate.extents)
    ++shapeChanges;
  bindings[index] = candidate;
  prepared = false;
}

void Arguments::bindLike(const Arguments &other) {
  bindings = other.bindings;
  shapeChanges = other.shapeChanges;
  prepared = false;
}

void Arguments::prepare(Backend &backend) {
  if (prepared)
    return;
  for (size_t index = 0; index < bindings.size(); ++index)
    if (!bindings[index])
      fail(SLUICE_INVALID_ARGUMENT, "argument '{}' is not bound", plan.arguments[index]->name);
  for (size_t index = 0; index < bindings.size(); ++index) {
    if (plan.arguments[index]->state)
      requireUnshared(index);
    provideZeros(index, backend);
  }
  prepared = true;
}

void *Arguments::address(uint32_t argument, uint32_t part) const {
  std::byte *data = bindings[argument]->parts[part].data;
  return data ? data : zeros[plan.arguments[argument]->place].data();
}

void Arguments::requireUnshared(size_t state) const {
  for (const BoundArray &written : bindings[state]->parts)
    for (size_t other = 0; other < bindings.size(); ++other)
      for (const BoundArray &array : bindings[other]->parts)
        if (&array != &written && overlap(written.data, written.reach, array.data, array.reach))
          fail(SLUICE_INVALID_ARGUMENT,
               "argument '{}' is updated in place, so it must not overlap argument '{}'",
               plan.arguments[state]->name, plan.arguments[other]->name);
}

void Arguments::provideZeros(size_t argument, Backend &backend) {
  format::Place place = plan.arguments[argument]->place;
  for (const BoundArray &array : bindings[argument]->parts)
    if (!array.data && array.reach > 0)
      zeros[place].reserveZeros(locate(place, device), array.reach, backend);
}

} // namespace sluice::runtime
