#include "tools/sluice/TimingReports.h"

#include "tools/sluice/Summary.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include <charconv>
#include <set>

namespace sluice::cli {
namespace {

using Json = nlohmann::ordered_json;

/// A path need not be UTF-8.
std::string dump(const Json &json) {
  return json.dump(2, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace) + "\n";
}

std::string streamName(int32_t stream) {
  return stream < 0 ? "host" : "stream " + std::to_string(stream);
}

/// As `sluice explain` gives it, from "FILE:LINE:COLUMN".
Json locationOf(const Work &work) {
  std::string_view rest = work.location;
  auto takeNumber = [&] {
    size_t colon = rest.rfind(':');
    unsigned number = 0;
    if (colon != std::string_view::npos)
      std::from_chars(rest.data() + colon + 1, rest.data() + rest.size(), number);
    rest = rest.substr(0, colon);
    return number;
  };
  unsigned column = takeNumber(), line = takeNumber();
  return line == 0 ? Json() : Json{{"file", rest}, {"line", line}, {"column", column}};
}

/// Viewers take track 0 for the idle task.
int32_t trackOf(int32_t stream) { return stream + 2; }

Json naming(const char *what, int32_t track, const std::string &name) {
  return {{"ph", "M"}, {"name", what}, {"pid", 1}, {"tid", track}, {"args", {{"name", name}}}};
}

} // namespace

std::string toText(const Timings &timings) {
  std::string text = fmt::format("{} on {}: median {:.1f} us, fastest {:.1f}, slowest {:.1f}\n",
                                 counted(timings.steps, "step"), timings.device, timings.median,
                                 timings.fastest, timings.slowest);
  if (timings.kernels.empty())
    return text;
  double total = 0;
  size_t width = std::string_view("kernel").size();
  for (const KernelTime &kernel : timings.kernels) {
    total += kernel.time;
    width = std::max(width, kernel.work.kernel.size());
  }
  text += fmt::format("\nEach kernel, launched and timed alone:\n{:>10}  share  launches  {:8}  "
                      "{:{}}  source\n",
                      "us", "on", "kernel", width);
  for (const auto &[work, time, launches] : timings.kernels)
    text += fmt::format("{:10.1f}  {:4.0f}%  {:8}  {:8}  {:{}}  {} {}\n", time,
                        total > 0 ? 100 * time / total : 0, launches, streamName(work.stream),
                        work.kernel, width, work.location, work.ops);
  return text;
}

std::string toJson(const Timings &timings) {
  Json kernels = Json::array();
  for (const auto &[work, time, launches] : timings.kernels)
    kernels.push_back({{"kernel", work.kernel},
                       {"ops", work.ops},
                       {"location", locationOf(work)},
                       {"stream", work.stream < 0 ? "host" : std::to_string(work.stream)},
                       {"launches", launches},
                       {"median_us", time}});
  return dump({{"device", timings.device},
               {"steps", timings.steps},
               {"median_us", timings.median},
               {"fastest_us", timings.fastest},
               {"slowest_us", timings.slowest},
               {"kernels", kernels}});
}

std::string toTrace(const std::string &device, const Profile &profile) {
  Json events = Json::array();
  events.push_back(naming("process_name", 1, device));
  std::set<int32_t> named;
  for (const auto &[work, start, duration] : profile) {
    if (named.insert(work.stream).second)
      events.push_back(naming("thread_name", trackOf(work.stream), streamName(work.stream)));
    events.push_back({{"ph", "X"},
                      {"name", work.ops},
                      {"pid", 1},
                      {"tid", trackOf(work.stream)},
                      {"ts", start},
                      {"dur", duration},
                      {"args", {{"kernel", work.kernel}, {"location", work.location}}}});
  }
  return dump({{"displayTimeUnit", "ns"}, {"traceEvents", events}});
}

} // namespace sluice::cli
