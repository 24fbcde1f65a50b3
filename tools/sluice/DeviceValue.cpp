#include "tools/sluice/DeviceValue.h"

#include "tools/sluice/Errors.h"
#include "tools/sluice/RuntimeApi.h"

#include <utility>

namespace sluice::cli {
namespace {

using formats::ElementType;
using formats::Shape;
using formats::Storage;

Shape shapeOf(const DLTensor &tensor) { return {tensor.shape, tensor.shape + tensor.ndim}; }

formats::Elements downloadElements(const DLTensor &tensor) {
  formats::Elements elements =
      formats::zeros(toElementType(tensor.dtype), formats::elementCount(shapeOf(tensor)));
  std::span<char> bytes = formats::mutableBytesOf(elements);
  if (!bytes.empty())
    check(sluice_memory_copy(cpu, bytes.data(), tensor.device,
                             static_cast<const char *>(tensor.data) + tensor.byte_offset,
                             bytes.size()));
  return elements;
}

std::vector<int64_t> downloadIndices(const DLTensor &tensor) {
  return std::get<std::vector<int64_t>>(downloadElements(tensor));
}

} // namespace

DeviceValue::DeviceValue(const formats::Value &value, const Parameter &argument, DLDevice device)
    : device(device) {
  description.storage = toRuntime(value.storage);
  description.values =
      upload(formats::bytesOf(value.elements).data(), value.type().element, value.storedShape());
  if (value.storage == Storage::Dense)
    return;
  description.indices = uploadIndices(value.indices, argument);
  description.index_limit = value.shape[value.storage == Storage::Csr ? 1 : 0];
  if (value.storage == Storage::Csr)
    description.offsets = uploadIndices(value.offsets, argument);
}

DLTensor DeviceValue::uploadIndices(const std::vector<int64_t> &indices,
                                    const Parameter &argument) {
  if (argument.indexType == ElementType::I64)
    return upload(indices.data(), ElementType::I64, {std::ssize(indices)});
  for (int64_t index : indices)
    if (!std::in_range<int32_t>(index))
      fail("argument '{}' has 32-bit indices, which cannot hold {}", argument.name, index);
  std::vector<int32_t> narrow(indices.begin(), indices.end());
  return upload(narrow.data(), ElementType::I32, {std::ssize(narrow)});
}

DLTensor DeviceValue::upload(const void *data, ElementType type, Shape shape) {
  size_t size = formats::elementCount(shape) * formats::traitsOf(type).size;
  void *memory = nullptr;
  check(sluice_memory_allocate(device, size, &memory));
  arrays.push_back({{memory, Free{device}}, std::move(shape)});
  if (size > 0)
    check(sluice_memory_copy(device, memory, cpu, data, size));
  Shape &keptShape = arrays.back().shape;
  return {.data = memory,
          .device = device,
          .ndim = static_cast<int>(keptShape.size()),
          .dtype = toDataType(type),
          .shape = keptShape.data(),
          .strides = nullptr,
          .byte_offset = 0};
}

formats::Value download(const sluice_value &value) {
  formats::Value host = {fromRuntime(value.storage), shapeOf(value.values),
                         downloadElements(value.values)};
  if (host.storage != Storage::Dense)
    host.indices = downloadIndices(value.indices);
  if (host.storage == Storage::RowSparse)
    host.shape.front() = value.index_limit;
  if (host.storage == Storage::Csr) {
    host.offsets = downloadIndices(value.offsets);
    host.shape = {std::ssize(host.offsets) - 1, value.index_limit};
  }
  return host;
}

} // namespace sluice::cli
