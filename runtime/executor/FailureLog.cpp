#include "runtime/executor/FailureLog.h"

#include "runtime/device/Places.h"
#include "runtime/executor/Checks.h"
#include "runtime/library/ErrorRecord.h"

#include <atomic>

namespace sluice::runtime {

using namespace error_record;

FailureLog::FailureLog(const Plan &plan, DLDevice device) : plan(plan) {
  if (plan.error_report < 0)
    return;
  memory = {locate(format::Place::Host, device), errorRecordBytes(plan)};
  memory.clear();
}

bool FailureLog::hasFailure() const { return words() && std::atomic_ref(words()[0]) != 0; }

void FailureLog::raise() {
  if (!hasFailure())
    return;
  std::vector<uint64_t> record(memory.size() / sizeof(uint64_t));
  for (size_t word = 0; word < record.size(); ++word)
    record[word] = std::atomic_ref(words()[word]).exchange(0);
  testErrorRecord(plan, record.data());
}

void FailureLog::noteReported(std::span<const uint64_t> report) {
  if (!words() || report.empty())
    return;
  report = report.first(std::min(report.size(), memory.size() / sizeof(uint64_t)));
  uint64_t failed = report[0];
  if (failed == 0 || decodeCheck(failed) >= report.size() / 2)
    return;
  int64_t value = valueWord(static_cast<int64_t>(decodeCheck(failed)));
  if (std::atomic_ref(words()[0]) != failed || std::atomic_ref(words()[value]) != report[value])
    return;
  // A later failure overwrites only the words that are not 0 in its own record.
  for (size_t word = 0; word < report.size(); ++word) {
    uint64_t reported = report[word];
    std::atomic_ref(words()[word]).compare_exchange_strong(reported, 0);
  }
}

} // namespace sluice::runtime
