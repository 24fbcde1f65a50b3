#include "tools/sluice/CompileCommand.h"

#include "tools/formats/OutputFile.h"
#include "tools/sluice/Errors.h"
#include "tools/sluice/ProgramFile.h"

#include <algorithm>
#include <cstdio>
#include <filesystem>

namespace sluice::cli {

void CompileCommand::execute() {
  if (options.output == Output::Ptx && !options.targets.empty() &&
      std::ranges::all_of(options.targets, [](const std::string &name) { return name == "cpu"; }))
    fail<UsageError>("--emit ptx needs a GPU target, got --target cpu");
  ProgramFile source(file);
  if (source.isCompiled())
    fail("{}: already compiled; 'sluice compile' takes MLIR source or a .onnx model", file);
  if (options.targets.empty())
    options.targets = {supportsCuda() ? "cuda" : "cpu"};
  if (!outputPath && options.output == Output::Program)
    outputPath = std::filesystem::path(file).filename().replace_extension(".slx").string();
  if (outputPath)
    source.checkOutput(*outputPath);

  std::string output = source.compile(options);
  if (outputPath)
    formats::writeFile(*outputPath, {output});
  else
    std::fwrite(output.data(), 1, output.size(), stdout);
}

} // namespace sluice::cli
