#include "tools/sluice/Signature.h"

#include "tools/sluice/RuntimeApi.h"

namespace sluice::cli {
namespace {

Parameter toParameter(const sluice_parameter &declared, size_t index) {
  return {.name = declared.name,
          .type = {fromRuntime(declared.storage), toElementType(declared.dtype),
                   formats::Shape(declared.shape, declared.shape + declared.rank)},
          .index = index,
          .isState = declared.is_state != 0,
          .onHost = declared.on_host != 0,
          .indexType = toElementType(declared.index_dtype)};
}

} // namespace

Signature::Signature(const sluice_program &program) {
  for (size_t i = 0; i < sluice_program_result_count(&program); ++i)
    outputs.push_back(toParameter(*sluice_program_result(&program, i), i));
  for (size_t i = 0; i < sluice_program_argument_count(&program); ++i) {
    arguments.push_back(toParameter(*sluice_program_argument(&program, i), i));
    if (arguments.back().isState)
      outputs.push_back(arguments.back());
  }
}

} // namespace sluice::cli
