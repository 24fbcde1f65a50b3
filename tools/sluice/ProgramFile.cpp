#include "tools/sluice/ProgramFile.h"

#include "runtime/format/FileHeader.h"
#include "sluice/onnx.h"
#include "tools/formats/InputFile.h"
#include "tools/formats/OutputFile.h"
#include "tools/sluice/Errors.h"

#include <cstdio>
#include <filesystem>

namespace sluice::cli {
namespace {

bool hasProgramMagic(std::string_view bytes) {
  return bytes.starts_with(std::string_view(format::fileMagic.data(), format::fileMagic.size()));
}

bool isOnnx(const std::string &path) { return path.ends_with(".onnx"); }

std::string outputOf(Compilation compilation) {
  std::fwrite(compilation.log.data(), 1, compilation.log.size(), stderr);
  if (!compilation.output)
    throw CompileFailure();
  return std::move(*compilation.output);
}

std::string readProgram(const std::string &path) {
  constexpr size_t enoughToTell = 1024;
  formats::ByteStream stream = formats::openFile(path);
  // The parser would echo a data file's bytes to the terminal.
  std::string_view start = stream.peek(enoughToTell);
  if (!isOnnx(path) && !hasProgramMagic(start) && start.find('\0') != std::string_view::npos)
    fail("neither MLIR text nor a .slx file");
  // Protobuf and FlatBuffers both stop there.
  if (std::error_code error; (isOnnx(path) || hasProgramMagic(start)) &&
                             std::filesystem::file_size(path, error) > INT32_MAX && !error)
    fail("a .onnx or .slx file must be under 2 GiB");
  std::vector<char> bytes = stream.readUpTo<char>(SIZE_MAX);
  return {bytes.begin(), bytes.end()};
}

} // namespace

ProgramFile::ProgramFile(const std::string &path)
    : path(path), content(withContext(path, [&] { return readProgram(path); })) {}

bool ProgramFile::isCompiled() const { return hasProgramMagic(content); }

std::string ProgramFile::compile(CompileOptions options) const {
  options.sourceName = path;
  if (isOnnx(path))
    return outputOf(sluice::compile(outputOf(importOnnx(content, path)), options));
  return outputOf(sluice::compile(content, options));
}

void ProgramFile::checkOutput(const std::string &outputPath) const {
  std::error_code ignored;
  if (std::filesystem::equivalent(path, outputPath, ignored))
    fail<UsageError>("the output '{}' would replace the program", outputPath);
  formats::checkWritable(outputPath);
}

} // namespace sluice::cli
