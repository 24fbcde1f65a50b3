#include "runtime/loader/Uses.h"

#include <algorithm>

namespace sluice::runtime {
namespace {

struct Collector {
  Uses &uses;

  void optionalBuffer(int32_t buffer) const {
    if (buffer >= 0)
      uses.buffers.push_back(buffer);
  }

  void operator()(const format::LaunchT &launch) const {
    uses.buffers.insert(uses.buffers.end(), launch.buffers.begin(), launch.buffers.end());
    uses.sizes.insert(uses.sizes.end(), launch.sizes.begin(), launch.sizes.end());
    uses.sizes.insert(uses.sizes.end(), {launch.rows, launch.row_length});
  }

  template <typename Call>
  void operandsOf(const Call &call) const {
    for (const auto *operands : {&call.reads, &call.writes})
      for (const format::Operand &operand : *operands)
        uses.buffers.push_back(operand.buffer());
    for (const format::Extent &extent : call.extents) {
      uses.sizes.push_back(extent.size());
      optionalBuffer(extent.buffer());
    }
  }

  void operator()(const format::CallT &call) const {
    operandsOf(call);
    optionalBuffer(call.scratch);
    optionalBuffer(call.errors);
  }

  void operator()(const format::CallbackT &callback) const {
    operandsOf(callback);
    uses.buffers.push_back(callback.errors);
  }

  void operator()(const format::CopyT &copy) const {
    uses.buffers.insert(uses.buffers.end(), {copy.source, copy.target});
    uses.sizes.push_back(copy.bytes);
  }

  void operator()(const format::ClearT &clear) const {
    uses.buffers.push_back(clear.target);
    uses.sizes.push_back(clear.bytes);
  }

  void operator()(const format::IfT &branch) const { uses.buffers.push_back(branch.flag); }
  void operator()(const format::WhileT &loop) const { uses.buffers.push_back(loop.flag); }
  void operator()(const format::RecordT &) const {}
  void operator()(const format::WaitT &) const {}
};

} // namespace

Uses usesOf(const Steps &steps) {
  Uses uses;
  forEachStep(steps, [&](const format::StepT &step) { visitCommand(step, Collector{uses}); });
  for (std::vector<uint32_t> *indices : {&uses.sizes, &uses.buffers}) {
    std::ranges::sort(*indices);
    indices->erase(std::unique(indices->begin(), indices->end()), indices->end());
  }
  return uses;
}

} // namespace sluice::runtime
