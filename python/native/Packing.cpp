#include "python/native/Packing.h"

#include "python/native/Failure.h"
#include "python/native/Helpers.h"

#include <optional>

namespace sluice::python {
namespace {

void requireData(const Tensor &tensor) {
  if (!tensor.data)
    refuse("has elements, but a null address");
}

} // namespace

PackedCopy::PackedCopy(const Tensor &source, cuda::Stream stream, bool widens) : stream(stream) {
  size_t bytes = source.count() * (widens ? sizeof(int64_t) : source.width());
  if (bytes > 0) {
    requireData(source);
    bool isOnGpu = source.device.device_type == kDLCUDA;
    memory = isOnGpu ? stream.allocate(bytes) : allocate(source.device, bytes);
  }
  repack = {source, memory.get(), widens};
  run();
}

Tensor PackedCopy::packed() const {
  Tensor tensor = Tensor::of(Tensor(repack.tensor).packedView());
  tensor.data = repack.packed;
  if (repack.widens)
    tensor.dtype = int64Type;
  tensor.packStrides();
  return tensor;
}

void PackedCopy::writeBack() {
  repack.writesBack = true;
  run();
}

void PackedCopy::run() const {
  const Tensor &tensor = repack.tensor;
  int64_t count = tensor.count(), row = tensor.rank > 0 ? tensor.shape[tensor.rank - 1] : 1;
  if (count == 0)
    return;
  if (stream.handle != cuda::noStream)
    return stream.repack(repack);
  withoutGil([&] {
    for (int64_t first = 0; first < count; first += row)
      repack.copy(first, row);
  });
}

cuda::Element readElement(const Tensor &tensor) {
  requireData(tensor);
  cuda::Element element{};
  Repack{tensor, element.data()}.copy(0, 1);
  return element;
}

Array copyTo(nb::handle value, DLDevice device) {
  Source source = Source(value).withFlags(/*mayBeComplex=*/true);
  Loan loan;
  source.locate(loan);
  DLDevice home = loan.tensor.device;
  bool isOnGpu = home.device_type == kDLCUDA;
  if (!isOnGpu && home != cpu && home.device_type != kDLCUDAHost)
    refuse("must be on the CPU or on a CUDA GPU, got " + nameOf(home));
  HeldStream held{orLegacy(loan.producer), {}};
  cuda::Stream stream = isOnGpu ? cuda::Stream{home.device_id, held.handle} : cuda::Stream{};
  if (isOnGpu && stream.isCapturing())
    refuse("an array cannot be read while its stream is being captured");
  source.borrow(loan, {.stream = &held});

  Tensor tensor = loan.tensor;
  helper("dtype_of")(tensor.dtype.code, tensor.dtype.bits * tensor.dtype.lanes);
  std::optional<PackedCopy> copy;
  if (!tensor.isPacked())
    tensor = copy.emplace(tensor, stream).packed();
  size_t bytes = tensor.count() * tensor.width();
  std::shared_ptr memory = allocate(device, bytes);
  withoutGil([&] {
    if (isOnGpu && !source.array())
      stream.synchronize();
    check(sluice_memory_copy(device, memory.get(), home, tensor.data, bytes));
  });
  DLTensor target = tensor.packedView();
  target.data = memory.get();
  target.device = device;
  return {Tensor::of(target), memory};
}

} // namespace sluice::python
