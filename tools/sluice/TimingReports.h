#pragma once

#include "tools/sluice/Timings.h"

namespace sluice::cli {

std::string toText(const Timings &timings);
std::string toJson(const Timings &timings);

/// In the Trace Event format, which Perfetto opens: a track for the host and one for each stream.
std::string toTrace(const std::string &device, const Profile &profile);

} // namespace sluice::cli
