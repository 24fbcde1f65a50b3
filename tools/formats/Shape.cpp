#include "tools/formats/Shape.h"

#include "tools/formats/Error.h"

#include <fmt/ranges.h>

#include <limits>

namespace sluice::formats {

std::string describeShape(std::span<const int64_t> shape) {
  std::vector<std::string> sizes;
  for (int64_t size : shape)
    sizes.push_back(size == anySize ? "?" : std::to_string(size));
  return fmt::format("[{}]", fmt::join(sizes, ", "));
}

int64_t elementCount(std::span<const int64_t> shape) {
  constexpr int64_t mostElements = std::numeric_limits<int64_t>::max() / sizeof(double);
  // Empty axes are left out of the product, so that the product of any other axes is safe too.
  int64_t product = 1;
  bool isEmpty = false;
  for (int64_t size : shape) {
    if (size < 0)
      fail("a size cannot be negative, got {}", size);
    if (size == 0)
      isEmpty = true;
    else if (__builtin_mul_overflow(product, size, &product) || product > mostElements)
      fail("the shape {} is too large", describeShape(shape));
  }
  return isEmpty ? 0 : product;
}

Elements toRowMajor(const Elements &columnMajor, const Shape &shape) {
  Shape strides(shape.size(), 1);
  for (size_t axis = 1; axis < shape.size(); ++axis)
    strides[axis] = strides[axis - 1] * shape[axis - 1];

  return std::visit(
      [&]<typename T>(const std::vector<T> &source) -> Elements {
        std::vector<T> target(source.size());
        Shape index(shape.size());
        int64_t position = 0;
        for (T &element : target) {
          element = source[position];
          for (size_t axis = shape.size(); axis-- > 0;) {
            position += strides[axis];
            if (++index[axis] < shape[axis])
              break;
            position -= strides[axis] * shape[axis];
            index[axis] = 0;
          }
        }
        return target;
      },
      columnMajor);
}

} // namespace sluice::formats
