#include "python/native/Array.h"

#include "python/native/Helpers.h"

#include <algorithm>

namespace sluice::python {

nb::object Array::ofResult(const std::shared_ptr<Call> &call, size_t index,
                           const sluice_parameter &declared) {
  sluice_pending pending = call->peek(index);
  auto array = [&](Part part, const int64_t *leadingCount) {
    Array made(call, Tensor::of(partOf(pending.value, part)));
    made.index = index;
    made.part = part;
    std::copy_n(pending.counts, made.capacity.rank, made.counts.begin());
    made.counts[0] = leadingCount;
    return nb::cast(std::move(made));
  };
  if (declared.storage == SLUICE_DENSE)
    return array(Part::Values, declared.rank > 0 ? pending.counts[0] : nullptr);

  bool isCsr = declared.storage == SLUICE_CSR;
  const int64_t *stored = pending.counts[declared.rank], *limitCount = pending.counts[isCsr];
  nb::object limit =
      limitCount ? nb::cast(ofCount(call, limitCount)) : nb::cast(pending.value.index_limit);
  nb::object indices = array(Part::Indices, stored), values = array(Part::Values, stored);
  return isCsr ? helper("Csr")(array(Part::Offsets, pending.counts[0]), indices, values, limit)
               : helper("RowSparse")(indices, values, limit);
}

Array Array::ofCount(const std::shared_ptr<Call> &call, const int64_t *count) {
  auto *data = reinterpret_cast<std::byte *>(const_cast<int64_t *>(count));
  return {call, {.data = data, .device = call->device, .dtype = int64Type, .isReadOnly = true}};
}

Tensor Array::live() const {
  bool isExact = std::ranges::none_of(counts, std::identity());
  return isExact ? capacity : origin->get(index, part);
}

nb::tuple Array::knownShape() const {
  nb::list shape;
  for (int axis = 0; axis < capacity.rank; ++axis)
    shape.append(counts[axis] ? nb::none() : nb::cast(capacity.shape[axis]));
  return nb::tuple(shape);
}

Array Array::buffer() const {
  Array whole = *this;
  whole.counts = {};
  return whole;
}

nb::tuple Array::deviceCounts() const {
  nb::list list;
  for (int axis = 0; axis < capacity.rank; ++axis)
    list.append(counts[axis] ? nb::cast(ofCount(origin, counts[axis])) : nb::none());
  return nb::tuple(list);
}

void Array::wait() {
  if (origin)
    origin->wait();
  std::shared_ptr call = updater();
  if (!call)
    return;
  auto forget = [&] {
    if (updater() == call && !call->isCaptured)
      update.reset();
  };
  try {
    call->wait();
  } catch (...) {
    // A state is still good after a step that failed, so that failure is raised only once.
    forget();
    throw;
  }
  forget();
}

void Array::lend(const HeldStream &stream) const {
  for (const std::shared_ptr<Call> &call : {origin, updater()})
    if (call)
      call->lend(stream);
}

const Call *Array::pendingWriter() const {
  const Call *writer = update && update->call ? update->call.get() : origin.get();
  return writer && !writer->isFinished() ? writer : nullptr;
}

cuda::Handle Array::nameStream() {
  const Call *writer = pendingWriter();
  if (!writer)
    return cuda::noStream;
  // A replay may run on any stream, and the per-thread handle names another one in each thread.
  bool isReplayed = writer->isCaptured && !writer->isCapturing();
  if (isReplayed || (!writer->isCaptured && writer->stream.handle == cuda::perThreadStream)) {
    lend({cuda::legacyStream, {}});
    return cuda::legacyStream;
  }
  hold(namedStreams, writer->stream);
  return writer->stream.handle;
}

} // namespace sluice::python
