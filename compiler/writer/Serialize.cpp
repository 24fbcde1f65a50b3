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

/// Packs all but the constants, which it sets aside meanwhile.
size_t boundPackedBytes(format::ProgramT &program) {
  // For a constant's length, offset, padding and entry in a table of fields.
  constexpr size_t overhead = 64;
  size_t bytes = 0;
  std::vector<std::vector<uint8_t>> constants;
  for (const auto &buffer : program.buffers) {
    bytes += buffer->data.empty() ? 0 : buffer->data.size() + overhead;
    constants.push_back(std::exchange(buffer->data, {}));
  }
  bytes += pack(program).size();
  for (auto [buffer, data] : llvm::zip_equal(program.buffers, constants))
    buffer->data = std::move(data);
  return bytes;
}

} // namespace

std::optional<std::string> serialize(format::ProgramT &program, Location plan) {
  // FlatBuffers would only assert.
  if (size_t bytes = boundPackedBytes(program); bytes >= FLATBUFFERS_MAX_BUFFER_SIZE) {
    emitError(plan, "the program takes ")
        << bytes << " bytes with its constants, but a .slx file holds less than 2 GiB; pass "
        << "large constants as arguments instead";
    return std::nullopt;
  }
  flatbuffers::DetachedBuffer packed = pack(program);
  std::vector<std::byte> file =
      format::withHeader(std::as_bytes(std::span(packed.data(), packed.size())));
  return std::string(reinterpret_cast<const char *>(file.data()), file.size());
}

} // namespace sluice
