#include "runtime/loader/Decode.h"

#include "runtime/format/FileHeader.h"
#include "runtime/support/Error.h"

#include <algorithm>
#include <cstring>

namespace sluice::runtime {
namespace {

std::span<const std::byte> checkedBody(std::span<const std::byte> file) {
  format::FileHeader header;
  if (file.size() < sizeof header)
    fail(SLUICE_INVALID_PROGRAM, "not a .slx file: the header takes {} bytes, got {}",
         sizeof header, file.size());
  std::memcpy(&header, file.data(), sizeof header);
  if (header.magic != format::fileMagic)
    fail(SLUICE_INVALID_PROGRAM, "not a .slx file: it does not start with the magic number");
  if (header.version == 0)
    fail(SLUICE_INVALID_PROGRAM, "damaged .slx file: there is no version 0");
  if (header.version > format::fileVersion)
    fail(SLUICE_INVALID_PROGRAM,
         "this runtime reads up to .slx version {}, got version {}; install a later Sluice, or "
         "compile the program with this one",
         format::fileVersion, header.version);

  std::span body = file.subspan(sizeof header);
  if (body.size() >= FLATBUFFERS_MAX_BUFFER_SIZE)
    fail(SLUICE_INVALID_PROGRAM, "a .slx file must be under 2 GiB, got {} bytes", file.size());
  if (format::checksum(body) != header.checksum)
    fail(SLUICE_INVALID_PROGRAM, "damaged .slx file: the checksum does not match");
  return body;
}

/// The verifier aligns vectors to just 4 bytes, and shapes have wider elements.
bool hasAlignedShapes(const format::Program &program) {
  auto isAligned = [](const format::ValueType *type) {
    return type->shape()->size() == 0 ||
           reinterpret_cast<uintptr_t>(type->shape()->Data()) % alignof(int64_t) == 0;
  };
  const auto *arguments = program.arguments();
  const auto *results = program.results();
  return (!arguments || std::all_of(arguments->begin(), arguments->end(), isAligned)) &&
         (!results || std::all_of(results->begin(), results->end(),
                                  [&](const auto *result) { return isAligned(result->type()); }));
}

} // namespace

Plan decode(std::span<const std::byte> file) {
  std::span body = checkedBody(file);
  // FlatBuffers reads in place, and the caller's bytes may have any alignment.
  const auto *first = reinterpret_cast<const uint8_t *>(body.data());
  std::vector<uint8_t> aligned(first, first + body.size());

  // Each table takes 4 bytes or more. Sharing them would let a small file unpack to any size.
  constexpr flatbuffers::uoffset_t deepest = 64;
  flatbuffers::Verifier verifier(aligned.data(), aligned.size(), deepest, aligned.size() / 4);
  if (!format::VerifyProgramBuffer(verifier) ||
      !hasAlignedShapes(*format::GetProgram(aligned.data())))
    fail(SLUICE_INVALID_PROGRAM, "damaged .slx file: the FlatBuffer is malformed");
  Plan plan;
  format::GetProgram(aligned.data())->UnPackTo(&plan);
  return plan;
}

} // namespace sluice::runtime
