#include "compiler/writer/Serialize.h"

#include "runtime/format/FileHeader.h"

#include <mlir/IR/Diagnostics.h>

using namespace mlir;

namespace sluice {
namespace {

flatbuffers::DetachedBuffer pack(const format::ProgramT &program) {
  flatbuffers::FlatBufferBuilder builder;
  builder.Finish(format::Program::Pack(builder, &program));
  return builder.Release();
}

/// MLIR packs these into bits.
bool holdsBools(DenseElementsAttr elements) { return elements.getElementType().isInteger(1); }

std::vector<uint8_t> contentsOf(DenseElementsAttr elements) {
  if (holdsBools(elements)) {
    auto bools = elements.getValues<bool>();
    return {bools.begin(), bools.end()};
  }
  return {elements.getRawData().begin(), elements.getRawData().end()};
}

size_t boundPackedBytes(const format::ProgramT &program, const Constants &constants) {
  // For a constant's length, offset, padding and entry in a table of fields.
  constexpr size_t overhead = 64;
  size_t bytes = pack(program).size();
  for (DenseElementsAttr elements : llvm::make_second_range(constants))
    bytes += overhead + (holdsBools(elements) ? elements.size() : elements.getRawData().size());
  return bytes;
}

} // namespace

std::optional<std::string> serialize(format::ProgramT program, const Constants &constants,
                                     Location plan) {
  // FlatBuffers would only assert.
  if (size_t bytes = boundPackedBytes(program, constants); bytes >= FLATBUFFERS_MAX_BUFFER_SIZE) {
    emitError(plan, "the program takes ")
        << bytes << " bytes with its constants, but a .slx file holds less than 2 GiB; pass "
        << "large constants as arguments instead";
    return std::nullopt;
  }
  for (auto [buffer, elements] : constants)
    program.buffers[buffer]->data = contentsOf(elements);
  flatbuffers::DetachedBuffer packed = pack(program);
  std::vector<std::byte> file =
      format::withHeader(std::as_bytes(std::span(packed.data(), packed.size())));
  return std::string(reinterpret_cast<const char *>(file.data()), file.size());
}

} // namespace sluice
