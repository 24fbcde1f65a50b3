#include "tools/sluice/Summary.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace sluice::cli {
namespace {

using formats::Storage;
using formats::toNumber;

constexpr size_t valuesShown = 4;

template <typename Number>
std::string show(Number number) {
  if constexpr (std::is_floating_point_v<Number>)
    return std::isnan(number) ? "nan" : fmt::format("{:.6g}", number);
  else
    return fmt::format("{}", number);
}

template <typename Part>
std::string show(std::complex<Part> number) {
  std::string imaginary = show(number.imag());
  return fmt::format("{}{}{}j", show(number.real()), imaginary.starts_with('-') ? "" : "+",
                     imaginary);
}

std::string statistics(const std::vector<formats::Bool> &elements) {
  return fmt::format("{} true",
                     std::ssize(elements) - std::ranges::count(elements, formats::Bool::False));
}

/// NaNs are counted, and left out of the other figures.
template <typename T>
std::string statistics(const std::vector<T> &elements) {
  decltype(toNumber(T())) least = 0, most = 0;
  long double sum = 0;
  size_t count = 0;
  for (T element : elements) {
    auto number = toNumber(element);
    if (std::isnan(number))
      continue;
    least = count == 0 ? number : std::min(least, number);
    most = count == 0 ? number : std::max(most, number);
    sum += number;
    ++count;
  }
  if (count == 0)
    return "all NaN";
  std::string text = fmt::format("min {}, max {}, mean {}", show(least), show(most),
                                 show(static_cast<double>(sum / count)));
  return count == elements.size() ? text : fmt::format("{}, {} NaN", text, elements.size() - count);
}

template <typename Part>
std::string statistics(const std::vector<std::complex<Part>> &elements) {
  std::vector<double> magnitudes;
  magnitudes.reserve(elements.size());
  for (std::complex<double> element : elements)
    magnitudes.push_back(std::abs(element));
  return "magnitudes: " + statistics(magnitudes);
}

template <typename T>
std::string showElements(const std::vector<T> &elements, bool isScalar) {
  std::vector<std::string> first;
  for (size_t i = 0; i < std::min(elements.size(), valuesShown); ++i)
    first.push_back(show(toNumber(elements[i])));
  if (isScalar)
    return first.front();
  if (elements.size() <= valuesShown)
    return fmt::format("[{}]", fmt::join(first, ", "));
  return fmt::format("[{}, ...]; {}", fmt::join(first, ", "), statistics(elements));
}

} // namespace

std::string counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string summarize(const formats::Value &value) {
  std::string type = describe(value.type());
  if (value.storage != Storage::Dense)
    type += ", " + counted(std::ssize(value.indices),
                           value.storage == Storage::Csr ? "stored value" : "stored row");
  return type + " = " +
         std::visit(
             [&](const auto &elements) { return showElements(elements, value.shape.empty()); },
             value.elements);
}

} // namespace sluice::cli
