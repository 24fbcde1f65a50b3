#include "tools/sluice/RunCommand.h"

#include "tools/formats/OutputFile.h"
#include "tools/formats/ValueFile.h"
#include "tools/sluice/Errors.h"
#include "tools/sluice/PathAssignment.h"
#include "tools/sluice/Steps.h"
#include "tools/sluice/Summary.h"

#include <algorithm>
#include <chrono>
#include <cstdio>

namespace sluice::cli {
namespace {

/// Returns the line that reports the run.
std::string runTimed(Execution &execution, int64_t steps) {
  auto start = std::chrono::steady_clock::now();
  int64_t done = repeatSteps(steps, [&] { execution.step(); });
  std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  double seconds = elapsed.count();
  return fmt::format("ran {}{} on {} in {:.2f} {}\n",
                     done < steps ? fmt::format("{} of ", done) : "", counted(steps, "step"),
                     deviceName(execution.device), seconds < 1 ? 1000 * seconds : seconds,
                     seconds < 1 ? "ms" : "s");
}

/// Saves the value if it has a path, and returns the line that summarizes it.
std::string collect(Execution &execution, const Parameter &output, formats::OutputFiles &files,
                    const std::string &path) {
  formats::Value value = execution.fetch(output);
  if (!path.empty())
    formats::writeValue(files, path, value);
  return fmt::format("{}{}: {}\n", output.name, output.isState ? " (state)" : "", summarize(value));
}

} // namespace

void RunCommand::execute() const {
  Job job(flags);
  std::vector<std::string> outputPaths = assignOutputs(outputs, job.signature);
  for (const std::string &path : outputPaths)
    if (!path.empty())
      job.file.checkOutput(path);

  std::unique_ptr<Execution> execution = job.start();
  std::string report = runTimed(*execution, steps);
  formats::OutputFiles files;
  for (size_t i = 0; i < outputPaths.size(); ++i)
    report += collect(*execution, job.signature.outputs[i], files, outputPaths[i]);
  files.commit();

  bool isOutputTaken = std::ranges::any_of(outputPaths, formats::isStandardOutput);
  std::fputs(report.c_str(), isOutputTaken ? stderr : stdout);
}

} // namespace sluice::cli
