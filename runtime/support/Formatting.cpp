// Holds the part of fmt that is no template, so that the runtime needs no libfmt. Without inlining,
// each function that `vformat` uses is emitted here for the other files to call.

#include <fmt/format.h>

namespace sluice::runtime {

std::string emitFormatting(fmt::string_view format, fmt::format_args values) {
  return fmt::vformat(format, values);
}

} // namespace sluice::runtime
