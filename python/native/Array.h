#pragma once

#include "python/native/Call.h"

namespace sluice::python {

/// `sluice.Array`: one array of a result, or memory of its own. Always packed.
class Array {
public:
  Array(const Tensor &tensor, std::shared_ptr<void> memory)
      : capacity(tensor), memory(std::move(memory)) {}

  /// An Array, or a sparse holder of Arrays.
  static nb::object ofResult(const std::shared_ptr<Call> &call, size_t index,
                             const sluice_parameter &declared);

  /// Waits only if a size depends on the data.
  Tensor live() const;
  const Tensor &atCapacity() const { return capacity; }
  bool dependsOnData(int axis) const { return counts[axis] != nullptr; }
  /// With None for each size that depends on the data.
  nb::tuple knownShape() const;
  Array buffer() const;
  /// For each axis, None or an Array of rank 0.
  nb::tuple deviceCounts() const;

  /// Waits for the contents.
  void wait();
  /// Orders the stream's later work after the contents, and before any reuse of the memory.
  void lend(const HeldStream &stream) const;
  /// The call that may still be writing it, or null.
  const Call *pendingWriter() const;
  /// A stream that any thread can follow for the contents, or none if they are ready.
  cuda::Handle nameStream();
  void setUpdate(std::shared_ptr<Update> latest) { update = std::move(latest); }

private:
  Array(std::shared_ptr<Call> call, const Tensor &tensor)
      : capacity(tensor), origin(std::move(call)) {}

  static Array ofCount(const std::shared_ptr<Call> &call, const int64_t *count);
  std::shared_ptr<Call> updater() const { return update ? update->call : nullptr; }

  Tensor capacity;
  std::shared_ptr<void> memory;
  std::shared_ptr<Call> origin;
  size_t index = 0;
  Part part = Part::Values;
  std::array<const int64_t *, Tensor::maxRank> counts{};
  /// By the latest call to take it as a state and not wait.
  std::shared_ptr<Update> update;
  /// A consumer may use a named stream for as long as it has the array.
  std::vector<nb::object> namedStreams;
};

} // namespace sluice::python
