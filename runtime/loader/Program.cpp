#include "runtime/loader/Program.h"

#include "runtime/loader/Decode.h"
#include "runtime/loader/Validate.h"

namespace sluice::runtime {
namespace {

static_assert(SLUICE_DENSE == static_cast<int>(format::Storage::Dense) &&
              SLUICE_ROW_SPARSE == static_cast<int>(format::Storage::RowSparse) &&
              SLUICE_CSR == static_cast<int>(format::Storage::Csr));

sluice_parameter declare(const format::ValueTypeT &type) {
  return {.name = type.name.c_str(),
          .storage = static_cast<sluice_storage>(type.storage),
          .dtype = dlpackType(type.element),
          .index_dtype = dlpackType(type.index_element),
          .rank = static_cast<int32_t>(type.shape.size()),
          .shape = type.shape.data(),
          .is_state = type.state,
          .on_host = type.place == format::Place::Host};
}

} // namespace

Program::Program(std::span<const std::byte> file) : contents(decode(file)) {
  validate(contents);
  if (contents.host_code)
    hostImage.emplace(*contents.host_code);
  for (const auto &argument : contents.arguments)
    declaredArguments.push_back(declare(*argument));
  for (const auto &result : contents.results)
    declaredResults.push_back(declare(*result->type));
}

} // namespace sluice::runtime
