#include "compiler/onnx/Constants.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <fstream>

namespace sluice::onnx {
namespace {

namespace fs = std::filesystem;
using Bytes = std::vector<std::byte>;

template <typename T>
T load(std::span<const std::byte> bytes, size_t index = 0) {
  T element;
  std::memcpy(&element, &bytes[index * sizeof(T)], sizeof(T));
  return element;
}

uint64_t byteCountOf(DType dtype, const Shape &shape) {
  int64_t count = bytesOf(dtype);
  for (int64_t size : shape)
    if (size < 0 || __builtin_mul_overflow(count, size, &count))
      fail("a tensor cannot have the shape ({})", listed(shape));
  return count;
}

uint64_t parseCount(const std::string &digits, std::string_view role) {
  uint64_t count = 0;
  auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), count);
  if (error != std::errc() || end != digits.data() + digits.size())
    fail("the {} of external data must be a number of bytes, got {}", role, quote(digits));
  return count;
}

fs::path fileWithin(const fs::path &folder, const fs::path &location) {
  if (location.empty() || location.is_absolute() || std::ranges::count(location, "..") > 0)
    fail("external data must lie in the model's folder, got {}", quote(location.native()));
  std::error_code error;
  fs::path base = fs::canonical(folder.empty() ? "." : folder, error);
  fs::path file = error ? "" : fs::canonical(base / location, error);
  if (error)
    fail("cannot open the external data {}: {}", quote(location.native()), error.message());
  if (std::ranges::mismatch(base, file).in1 != base.end())
    fail("external data must lie in the model's folder, but {} is a link that leaves it",
         quote(location.native()));
  if (!fs::is_regular_file(file, error))
    fail("the external data {} is not a regular file", quote(location.native()));
  return file;
}

Bytes readExternal(const TensorProto &proto, const fs::path &folder, uint64_t length) {
  std::string location;
  uint64_t offset = 0;
  for (const auto *entry : std::span(proto.external_data, proto.n_external_data)) {
    std::string key = stringOf(entry->key), value = stringOf(entry->value);
    if (key == "location")
      location = value;
    else if (key == "offset")
      offset = parseCount(value, key);
    else if (key == "length" && parseCount(value, key) != length)
      fail("the tensor takes {} bytes, but its external data has the length {}", length, value);
  }
  std::ifstream file(fileWithin(folder, location), std::ios::binary | std::ios::ate);
  if (!file)
    fail("cannot open the external data {}", quote(location));
  if (uint64_t size = file.tellg(); offset > size || length > size - offset)
    fail("the tensor takes {} bytes from the offset {}, but {} has only {}", length, offset,
         quote(location), size);
  Bytes bytes(length);
  if (!file.seekg(offset).read(reinterpret_cast<char *>(bytes.data()), length))
    fail("cannot read the external data {}", quote(location));
  return bytes;
}

/// From the field that ONNX has for the type.
Bytes readTyped(const TensorProto &proto, DType dtype) {
  auto copy = [](auto *first, size_t count) {
    std::span bytes = std::as_bytes(std::span(first, count));
    return Bytes(bytes.begin(), bytes.end());
  };
  if (partOf(dtype) == DType::Float32)
    return copy(proto.float_data, proto.n_float_data);
  if (partOf(dtype) == DType::Float64)
    return copy(proto.double_data, proto.n_double_data);
  if (dtype == DType::Int64)
    return copy(proto.int64_data, proto.n_int64_data);
  size_t width = bytesOf(dtype);
  Bytes bytes(proto.n_int32_data * width);
  for (size_t index = 0; index < proto.n_int32_data; ++index)
    std::memcpy(&bytes[index * width], &proto.int32_data[index], width);
  return bytes;
}

} // namespace

Tensor constant(Context &context, DType dtype, const Shape &shape,
                std::span<const std::byte> bytes) {
  Tensor x(context, context.graph.constant(dtype, shape, bytes));
  if (wideFloats.has(dtype) && bytes.size() == bytesOf(dtype))
    x.number = dtype == DType::Float32 ? load<float>(bytes) : load<double>(bytes);
  size_t next = 0;
  return x.withElements([&](const Point &) -> int64_t {
    if (dtype == DType::Bool)
      return load<uint8_t>(bytes, next++) != 0;
    return dtype == DType::Int32 ? load<int32_t>(bytes, next++) : load<int64_t>(bytes, next++);
  });
}

Tensor constant(Context &context, const TensorProto &proto) {
  DType dtype = elementType(proto.data_type);
  requireRank(proto.n_dims);
  Shape shape(proto.dims, proto.dims + proto.n_dims);
  uint64_t length = byteCountOf(dtype, shape);
  // The rest of the file needs some room too.
  context.constantBytes += length;
  if (context.constantBytes > 2'000'000'000)
    fail("the constants take over 2 GB, which is more than a .slx file holds");
  if (proto.data_location == ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL)
    return constant(context, dtype, shape, readExternal(proto, context.path.parent_path(), length));
  if (proto.has_raw_data)
    return constant(context, dtype, shape,
                    std::as_bytes(std::span(proto.raw_data.data, proto.raw_data.len)));
  return constant(context, dtype, shape, readTyped(proto, dtype));
}

} // namespace sluice::onnx
