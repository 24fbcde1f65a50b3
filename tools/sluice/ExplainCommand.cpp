#include "tools/sluice/ExplainCommand.h"

#include "tools/formats/OutputFile.h"
#include "tools/sluice/Errors.h"
#include "tools/sluice/ProgramFile.h"

#include <cstdio>

namespace sluice::cli {

void ExplainCommand::execute() {
  ProgramFile source(file);
  if (source.isCompiled())
    fail("{}: already compiled; 'sluice explain' takes MLIR source or a .onnx model", file);
  bool isOutputTaken = false;
  if (htmlPath) {
    source.checkOutput(*htmlPath);
    isOutputTaken = formats::isStandardOutput(*htmlPath);
    options.output = Output::HtmlExplanation;
    formats::writeFile(*htmlPath, {source.compile(options)});
  }
  options.output = asJson ? Output::JsonExplanation : Output::TextExplanation;
  std::string report = source.compile(options);
  std::fwrite(report.data(), 1, report.size(), isOutputTaken ? stderr : stdout);
}

} // namespace sluice::cli
