#include "runtime/executor/Checks.h"

#include "runtime/library/ErrorRecord.h"
#include "runtime/support/Error.h"

#include <bit>
#include <cmath>

namespace sluice::runtime {
namespace {

void replaceAll(std::string &text, std::string_view field, std::string_view value) {
  for (size_t at = text.find(field); at != std::string::npos; at = text.find(field, at))
    text.replace(at, field.size(), value);
}

/// A widened float gets the digits that it had: 1.1, and not 1.100000023841858.
std::string describeReal(int64_t bits) {
  auto real = std::bit_cast<double>(bits);
  if (std::isnan(real))
    return "nan";
  auto narrow = static_cast<float>(real);
  return narrow == real ? fmt::format("{}", narrow) : fmt::format("{}", real);
}

[[noreturn]] void failCheck(sluice_status status, const format::CheckT &check, int64_t value,
                            int64_t limit) {
  std::string message = check.message;
  replaceAll(message, "{value}", std::to_string(value));
  replaceAll(message, "{real}", describeReal(value));
  replaceAll(message, "{limit}", std::to_string(limit));
  fail(status, "{}: {}", check.location, message);
}

} // namespace

void testRequirements(const Plan &plan, const format::StageT &stage, const Frame &frame) {
  for (const format::Requirement &requirement : stage.requirements) {
    int64_t value = frame.sizes[requirement.value()];
    int64_t limit = frame.sizes[requirement.limit()];
    if (requirement.equal() ? value != limit : value < limit)
      failCheck(SLUICE_INVALID_ARGUMENT, *plan.checks[requirement.check()], value, limit);
  }
}

size_t errorRecordBytes(const Plan &plan) {
  return error_record::wordCount(std::ssize(plan.checks)) * sizeof(uint64_t);
}

void testErrorRecord(const Plan &plan, const uint64_t *record) {
  using namespace error_record;
  if (record[0] == 0)
    return;
  uint64_t check = decodeCheck(record[0]);
  if (check >= plan.checks.size())
    fail(SLUICE_INVALID_PROGRAM, "the program reported check {}, but has only {}", check,
         plan.checks.size());
  failCheck(SLUICE_CHECK_FAILED, *plan.checks[check], decodeNumber(record[valueWord(check)]),
            decodeNumber(record[limitWord(check)]));
}

} // namespace sluice::runtime
