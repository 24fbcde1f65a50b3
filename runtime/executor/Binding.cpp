#include "runtime/executor/Binding.h"

#include "runtime/device/Memory.h"
#include "runtime/device/Places.h"
#include "runtime/support/Error.h"

#include <algorithm>
#include <span>

#include <fmt/ranges.h>

namespace sluice::runtime {
namespace {

std::string storageName(int storage) {
  constexpr std::array names = {"dense", "row-sparse", "CSR"};
  if (storage >= 0 && std::cmp_less(storage, names.size()))
    return names[storage];
  return fmt::format("storage {}", storage);
}

std::string typeName(DLDataType type) {
  constexpr std::array prefixes = {"i", "u", "f", "handle", "bf", "complex", "bool"};
  if (type.lanes != 1 || type.code >= prefixes.size())
    return fmt::format("DLPack type ({}, {}, {})", type.code, type.bits, type.lanes);
  if (type.code == dlpackBoolCode && type.bits == 8)
    return "bool";
  return fmt::format("{}{}", prefixes[type.code], type.bits);
}

std::string shapeName(std::span<const int64_t> shape) {
  std::vector<std::string> sizes;
  for (int64_t size : shape)
    sizes.push_back(size < 0 ? "?" : std::to_string(size));
  return fmt::format("[{}]", fmt::join(sizes, ", "));
}

bool serves(DLDevice given, DLDevice needed) {
  if (needed.device_type == kDLCPU)
    return given.device_type == kDLCPU || given.device_type == kDLCUDAHost;
  return given.device_type == needed.device_type &&
         (needed.device_type != kDLCUDA || given.device_id == needed.device_id);
}

class BindingReader {
public:
  BindingReader(const format::ValueTypeT &type, DLDevice device, Binding &binding)
      : type(type), device(locate(type.place, device)), binding(binding) {}

  void read(const sluice_value &value) {
    auto storage = static_cast<int>(type.storage);
    if (value.storage != storage)
      refuse("must be {}, got {}", storageName(storage), storageName(value.storage));
    switch (type.storage) {
    case format::Storage::Dense:
      readValues(value, type.shape.size());
      break;
    case format::Storage::RowSparse:
      readRowSparse(value);
      break;
    case format::Storage::Csr:
      readCsr(value);
      break;
    }
    for (size_t axis = 0; axis < type.shape.size(); ++axis)
      if (type.shape[axis] >= 0 && type.shape[axis] != binding.extents[axis])
        refuse("must have shape {}, got {}", shapeName(type.shape),
               shapeName({binding.extents.data(), type.shape.size()}));
  }

private:
  template <typename... Values>
  [[noreturn]] void refuse(fmt::format_string<Values...> message, Values &&...values) const {
    fail(SLUICE_INVALID_ARGUMENT, "argument '{}': {}", type.name,
         fmt::format(message, std::forward<Values>(values)...));
  }

  void readValues(const sluice_value &value, size_t rank) {
    binding.parts[Values] = readArray("values", value.values, type.element, rank);
    binding.extents.assign(value.values.shape, value.values.shape + rank);
  }

  /// Returns the stored count.
  int64_t readStored(const sluice_value &value, size_t rank) {
    readValues(value, rank);
    binding.parts[Indices] = readArray("indices", value.indices, type.index_element, 1);
    int64_t stored = value.values.shape[0];
    if (value.indices.shape[0] != stored)
      refuse("indices must have {} entries, as the values do, got {}", stored,
             value.indices.shape[0]);
    if (value.index_limit < 0)
      refuse("the index limit must not be negative, got {}", value.index_limit);
    return stored;
  }

  void readRowSparse(const sluice_value &value) {
    int64_t stored = readStored(value, type.shape.size());
    if (stored > value.index_limit)
      refuse("must store at most its {} rows, got {}", value.index_limit, stored);
    binding.extents.front() = value.index_limit;
    binding.extents.push_back(stored);
  }

  void readCsr(const sluice_value &value) {
    int64_t stored = readStored(value, 1);
    binding.parts[Offsets] = readArray("offsets", value.offsets, type.index_element, 1);
    if (value.offsets.shape[0] == 0)
      refuse("offsets must have at least 1 entry (rows + 1), got 0");
    binding.extents = {value.offsets.shape[0] - 1, value.index_limit, stored};
  }

  BoundArray readArray(std::string_view part, const DLTensor &tensor, format::ElementType element,
                       size_t rank) const {
    DLDataType dtype = dlpackType(element);
    if (tensor.dtype.code != dtype.code || tensor.dtype.bits != dtype.bits ||
        tensor.dtype.lanes != dtype.lanes)
      refuse("{} must be {}, got {}", part, typeName(dtype), typeName(tensor.dtype));
    if (std::cmp_not_equal(tensor.ndim, rank))
      refuse("{} must have rank {}, got {}", part, rank, tensor.ndim);
    if (!serves(tensor.device, device))
      refuse("{} must be on {}, got {}", part, deviceName(device), deviceName(tensor.device));
    if (rank > 0 && !tensor.shape)
      refuse("{} have a null shape", part);

    std::span<const int64_t> shape(tensor.shape, rank);
    int64_t width = byteWidth(libraryType(element));
    size_t reach = measure(part, shape, width);
    if (std::ranges::count(shape, 0) > 0)
      return {nullptr, reach};
    if (tensor.strides)
      requirePacked(part, shape, tensor.strides);
    return {firstElement(part, tensor, dtype.code == kDLComplex ? width / 2 : width, reach), reach};
  }

  size_t measure(std::string_view part, std::span<const int64_t> shape, int64_t width) const {
    int64_t bytes = width;
    for (int64_t size : shape) {
      if (size < 0)
        refuse("{} have a negative size in shape [{}]", part, fmt::join(shape, ", "));
      if (__builtin_mul_overflow(bytes, std::max<int64_t>(size, 1), &bytes))
        refuse("{} of shape [{}] overflow 64 bits", part, fmt::join(shape, ", "));
    }
    return bytes;
  }

  void requirePacked(std::string_view part, std::span<const int64_t> shape,
                     const int64_t *strides) const {
    int64_t packed = 1;
    for (size_t axis = shape.size(); axis-- > 0; packed *= shape[axis])
      if (shape[axis] != 1 && strides[axis] != packed)
        refuse("{} must be packed in row-major order: axis {} must have stride {}, got {}", part,
               axis, packed, strides[axis]);
  }

  std::byte *firstElement(std::string_view part, const DLTensor &tensor, int64_t alignment,
                          size_t bytes) const {
    if (!tensor.data)
      refuse("{} of {} bytes have null data", part, bytes);
    uintptr_t first, end;
    if (__builtin_add_overflow(reinterpret_cast<uintptr_t>(tensor.data), tensor.byte_offset,
                               &first) ||
        __builtin_add_overflow(first, bytes, &end))
      refuse("{} at byte offset {} overflow the address space", part, tensor.byte_offset);
    if (first % alignment != 0)
      refuse("{} must be aligned to {} bytes, got address {:#x}", part, alignment, first);
    return reinterpret_cast<std::byte *>(first);
  }

  const format::ValueTypeT &type;
  DLDevice device;
  Binding &binding;
};

} // namespace

void readBinding(const format::ValueTypeT &type, DLDevice device, const sluice_value &value,
                 Binding &binding) {
  binding.parts = {};
  BindingReader(type, device, binding).read(value);
}

} // namespace sluice::runtime
