#pragma once

#include "runtime/device/Places.h"
#include "runtime/executor/Binding.h"
#include "runtime/executor/Block.h"

#include <optional>
#include <vector>

namespace sluice::runtime {

/// The arguments that are bound to a context.
class Arguments {
public:
  Arguments(const Plan &plan, DLDevice device);

  /// A refusal leaves the earlier binding in place.
  void bind(size_t index, const sluice_value &value);

  /// Binds what another context of the same program and device has bound.
  void bindLike(const Arguments &other);

  /// Readies the arguments for a call that has begun, or refuses them as a set.
  void prepare(Backend &backend);

  int64_t extent(uint32_t argument, uint32_t axis) const {
    return bindings[argument]->extents[axis];
  }

  /// Positive, and changes whenever an extent does.
  uint64_t shapeVersion() const { return 1 + shapeChanges; }

  /// For an empty array, the zeros that stand in for it.
  void *address(uint32_t argument, uint32_t part) const;

private:
  void requireUnshared(size_t state) const;
  void provideZeros(size_t argument, Backend &backend);

  const Plan &plan;
  DLDevice device;
  std::vector<std::optional<Binding>> bindings;
  /// Kept so that binding allocates nothing.
  Binding candidate;
  PerPlace<Block> zeros;
  uint64_t shapeChanges = 0;
  bool prepared = false;
};

} // namespace sluice::runtime
