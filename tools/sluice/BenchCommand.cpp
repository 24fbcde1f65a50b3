#include "tools/sluice/BenchCommand.h"

#include "tools/formats/OutputFile.h"
#include "tools/sluice/Steps.h"
#include "tools/sluice/TimingReports.h"

#include <algorithm>
#include <chrono>
#include <cstdio>

namespace sluice::cli {
namespace {

/// The first steps allocate, plan and build graphs.
constexpr int64_t warmUpSteps = 3;
/// Enough for a median.
constexpr int64_t mostProfiledSteps = 15;

std::vector<double> timeSteps(Execution &execution, int64_t steps) {
  std::vector<double> times;
  repeatSteps(steps, [&] {
    auto start = std::chrono::steady_clock::now();
    execution.step();
    std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
    times.push_back(time.count());
  });
  return times;
}

} // namespace

void BenchCommand::execute() const {
  Job job(flags);
  if (!tracePath.empty())
    job.file.checkOutput(tracePath);
  std::unique_ptr<Execution> execution = job.start();
  timeSteps(*execution, warmUpSteps);
  std::vector<double> times = timeSteps(*execution, steps);
  std::vector<Profile> profiles(std::min(std::ssize(times), mostProfiledSteps));
  std::ranges::generate(profiles, [&] { return execution->profile(); });

  Timings timings(deviceName(execution->device), std::move(times), profiles);
  if (!tracePath.empty())
    formats::writeFile(tracePath, {toTrace(timings.device, profiles.back())});
  bool isOutputTaken = !tracePath.empty() && formats::isStandardOutput(tracePath);
  std::fputs((asJson ? toJson(timings) : toText(timings)).c_str(), isOutputTaken ? stderr : stdout);
}

} // namespace sluice::cli
