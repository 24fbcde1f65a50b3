#pragma once

#include "runtime/loader/Require.h"
#include "runtime/loader/StageFlow.h"

#include <algorithm>
#include <span>

namespace sluice::runtime {

/// The sizes and buffers that are sure to exist at some point of a walk through a plan. Each `use`
/// refuses the plan unless the index names one of them.
class Scope {
public:
  explicit Scope(const Plan &plan) : plan(plan), flow(plan) {}

  void useSize(int64_t index) const {
    requireIndex("size", index, sizesEnd);
    requireOwnerHasRun("size", index, &format::StageT::sizes_end);
  }

  const format::BufferT &useBuffer(int64_t index) const {
    requireIndex("buffer", index, buffersEnd);
    requireOwnerHasRun("buffer", index, &format::StageT::buffers_end);
    return *plan.buffers[index];
  }

  const Plan &plan;
  const StageFlow flow;
  /// One past the last stands for the end of the call.
  size_t currentStage = 0;
  size_t sizesEnd = 0;
  size_t buffersEnd = 0;

private:
  /// `end` is the field that says which sizes or buffers a stage owns.
  void requireOwnerHasRun(std::string_view what, int64_t index,
                          uint32_t format::StageT::*end) const {
    auto stages = std::span(plan.stages).first(std::min(currentStage + 1, plan.stages.size()));
    size_t owner = std::ranges::partition_point(
                       stages, [&](const auto &earlier) { return (*earlier).*end <= index; }) -
                   stages.begin();
    require(flow.isSureToPrecede(owner, currentStage),
            "{} {} is used where its stage, {}, may have been skipped", what, index, owner);
  }
};

} // namespace sluice::runtime
