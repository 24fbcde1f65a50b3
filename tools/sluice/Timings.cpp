#include "tools/sluice/Timings.h"

#include <algorithm>

namespace sluice::cli {
namespace {

template <typename T>
T medianOf(std::vector<T> values) {
  auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

KernelTime total(const Work &work, const std::vector<Profile> &profiles) {
  std::vector<double> times(profiles.size());
  std::vector<int64_t> launches(profiles.size());
  for (size_t step = 0; step < profiles.size(); ++step)
    for (const Span &span : profiles[step])
      if (span.work == work) {
        times[step] += span.duration;
        ++launches[step];
      }
  return {work, medianOf(std::move(times)), medianOf(std::move(launches))};
}

} // namespace

Timings::Timings(std::string device, std::vector<double> stepTimes,
                 const std::vector<Profile> &profiles)
    : device(std::move(device)), steps(stepTimes.size()), fastest(std::ranges::min(stepTimes)),
      slowest(std::ranges::max(stepTimes)), median(medianOf(std::move(stepTimes))) {
  for (const Profile &profile : profiles)
    for (const Span &span : profile)
      if (std::ranges::find(kernels, span.work, &KernelTime::work) == kernels.end())
        kernels.push_back(total(span.work, profiles));
}

} // namespace sluice::cli
