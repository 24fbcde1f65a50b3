#include "python/native/Tensor.h"

#include "python/native/Failure.h"

#include <algorithm>
#include <vector>

namespace sluice::python {

std::string nameOf(DLDevice device) {
  switch (device.device_type) {
  case kDLCPU:
    return "cpu";
  case kDLCUDAHost:
    return "pinned";
  case kDLCUDA:
    return "cuda:" + std::to_string(device.device_id);
  default:
    return "DLPack device type " + std::to_string(device.device_type);
  }
}

Tensor Tensor::of(const DLTensor &tensor) {
  Tensor view{.data = static_cast<std::byte *>(tensor.data) + tensor.byte_offset,
              .device = tensor.device,
              .dtype = tensor.dtype};
  if (view.device.device_type == kDLCUDAManaged)
    view.device.device_type = kDLCUDA;
  view.setRank(tensor.ndim);
  std::copy_n(tensor.shape, view.rank, view.shape);
  if (!tensor.strides)
    view.packStrides();
  for (int axis = 0; tensor.strides && axis < view.rank; ++axis)
    view.strides[axis] = tensor.strides[axis] * view.width();
  return view;
}

void Tensor::setRank(int64_t axes) {
  if (axes < 0 || axes > maxRank)
    refuse("must have at most " + std::to_string(maxRank) + " axes, got " + std::to_string(axes));
  rank = static_cast<int>(axes);
}

void Tensor::packStrides() {
  int64_t stride = width();
  for (int axis = rank; axis-- > 0; stride *= shape[axis])
    strides[axis] = stride;
}

int64_t Tensor::count() const {
  int64_t elements = 1;
  for (int axis = 0; axis < rank; ++axis)
    if (shape[axis] < 0 || __builtin_mul_overflow(elements, shape[axis], &elements) ||
        elements > INT64_MAX / 32)
      refuse("has a size that is negative or too large");
  return elements;
}

bool Tensor::isPacked() const {
  if (count() == 0)
    return true;
  if (isSwapped || isConjugated || isNegated ||
      reinterpret_cast<uintptr_t>(data) % std::max(partWidth(), 1) != 0)
    return false;
  int64_t stride = width();
  for (int axis = rank; axis-- > 0; stride *= shape[axis])
    if (shape[axis] != 1 && strides[axis] != stride)
      return false;
  return true;
}

bool Tensor::mayOverlapItself() const {
  std::vector<std::pair<int64_t, int64_t>> axes;
  for (int axis = 0; axis < rank; ++axis)
    if (shape[axis] > 1)
      axes.emplace_back(std::abs(strides[axis]), shape[axis]);
  std::ranges::sort(axes);
  int64_t reach = width();
  for (auto [stride, size] : axes) {
    if (stride < reach)
      return true;
    reach += stride * (size - 1);
  }
  return false;
}

DLTensor Tensor::packedView() { return {data, device, rank, dtype, shape, nullptr, 0}; }

std::shared_ptr<std::byte> allocate(DLDevice device, size_t bytes) {
  void *memory = nullptr;
  check(sluice_memory_allocate(device, bytes, &memory));
  return {static_cast<std::byte *>(memory),
          [device](std::byte *memory) { sluice_memory_free(device, memory); }};
}

} // namespace sluice::python
