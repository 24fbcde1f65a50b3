#include "python/native/Buffer.h"

#include <algorithm>
#include <optional>
#include <string_view>

namespace sluice::python {
namespace {

std::optional<uint8_t> dlpackCodeOf(std::string_view format) {
  constexpr uint8_t boolCode = 6;
  constexpr std::pair<std::string_view, uint8_t> letters[] = {
      {"bhilq", kDLInt}, {"BHILQ", kDLUInt}, {"efd", kDLFloat}, {"?", boolCode}};
  if (format == "Zf" || format == "Zd")
    return kDLComplex;
  for (auto [formats, code] : letters)
    if (format.size() == 1 && formats.find(format) != std::string_view::npos)
      return code;
  return std::nullopt;
}

} // namespace

bool readBuffer(nb::handle array, Tensor &tensor) {
  Py_buffer buffer;
  if (PyObject_GetBuffer(array.ptr(), &buffer, PyBUF_RECORDS_RO) != 0) {
    PyErr_Clear();
    return false;
  }
  std::unique_ptr<Py_buffer, decltype(&PyBuffer_Release)> release(&buffer, PyBuffer_Release);
  std::optional code = dlpackCodeOf(buffer.format);
  if (!code)
    return false;
  tensor.data = static_cast<std::byte *>(buffer.buf);
  tensor.dtype = {*code, static_cast<uint8_t>(8 * buffer.itemsize), 1};
  tensor.setRank(buffer.ndim);
  std::copy_n(buffer.shape, tensor.rank, tensor.shape);
  std::copy_n(buffer.strides, tensor.rank, tensor.strides);
  tensor.isReadOnly = buffer.readonly;
  return true;
}

} // namespace sluice::python
