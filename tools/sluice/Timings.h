#pragma once

#include <cstdint>
#include <string>
#include <vector>

/// All times are in microseconds.
namespace sluice::cli {

/// As in `sluice_span`.
struct Work {
  std::string ops;
  std::string location;
  std::string kernel;
  int32_t stream;

  bool operator==(const Work &) const = default;
};

struct Span {
  Work work;
  double start;
  double duration;
};

/// One step's spans.
using Profile = std::vector<Span>;

struct KernelTime {
  Work work;
  /// Medians of the totals for a step.
  double time;
  int64_t launches;
};

struct Timings {
  Timings(std::string device, std::vector<double> stepTimes, const std::vector<Profile> &profiles);

  std::string device;
  size_t steps;
  double fastest;
  double slowest;
  double median;
  /// In the order of their first launches.
  std::vector<KernelTime> kernels;
};

} // namespace sluice::cli
