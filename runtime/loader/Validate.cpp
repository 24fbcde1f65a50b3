#include "runtime/loader/Validate.h"

#include "runtime/loader/MatchSignature.h"
#include "runtime/loader/StepValidator.h"

#include <algorithm>

namespace sluice::runtime {
namespace {

using namespace format;

constexpr uint32_t maxStreams = 64;
constexpr uint32_t maxEvents = 1 << 20;

void validateType(const ValueTypeT &type) {
  requireEnum("storage", type.storage);
  requireEnum("element type", type.element);
  requireEnum("place", type.place);
  for (int64_t size : type.shape)
    require(size >= -1, "'{}' has an axis of size {}", type.name, size);
  size_t rank = type.shape.size();
  require(type.storage != Storage::Csr || rank == 2, "'{}' is CSR of rank {}", type.name, rank);
  require(type.index_element == format::ElementType::I64 ||
              (type.index_element == format::ElementType::I32 && type.storage == Storage::Csr),
          "'{}' has indices of a type that it may not have", type.name);
  require(type.storage != Storage::RowSparse || rank > 0, "'{}' has no rows", type.name);
}

void validateHostCode(const HostCodeT &code) {
  require(code.level >= 1 && code.level <= 4, "there is no x86-64 level {}", code.level);
  require(!code.image.empty(), "the host image is empty");
  for (const auto &slot : code.imports)
    require(slot->offset + sizeof(void *) <= code.image.size(),
            "the import '{}' lies outside the host image", slot->symbol);
}

void validateKernel(const Plan &plan, const KernelT &kernel) {
  require(plan.host_code != nullptr, "a kernel has no host code");
  requireIndex("host entry", kernel.host_entry, plan.host_code->image.size());
  for (const auto &variant : kernel.gpu_variants)
    require(variant->elements_per_thread > 0 && variant->divisor > 0 && variant->row_threads > 0 &&
                variant->row_blocks > 0,
            "'{}' would divide by zero", variant->symbol);
  if (kernel.gpu_variants.empty())
    return;
  for (const auto &code : plan.gpu_code) {
    const GpuVariantT *last = nullptr;
    for (const auto &variant : kernel.gpu_variants)
      if (existsFor(*variant, code->architecture))
        last = variant.get();
    require(last != nullptr, "a kernel has no variant for sm_{}", code->architecture);
    require(!last->aligned && !last->single_pass && last->cached_bytes == 0 &&
                (last->divisible.empty() || last->divisor == 1),
            "the last variant, '{}', must need nothing", last->symbol);
  }
}

/// Walks the stages in order, so that only what is sure to exist by then is in range.
class Validator : Scope {
public:
  explicit Validator(const Plan &plan) : Scope(plan), steps(*this) {}

  void run() {
    for (; currentStage < plan.stages.size(); ++currentStage)
      validateStage(*plan.stages[currentStage]);
    require(sizesEnd == plan.sizes.size() && buffersEnd == plan.buffers.size(),
            "the stages must own all {} sizes and {} buffers, got {} and {}", plan.sizes.size(),
            plan.buffers.size(), sizesEnd, buffersEnd);
    for (const auto &result : plan.results)
      validateResult(*result);
    if (plan.error_report != -1)
      useHostOutput(plan.error_report);
  }

private:
  void useHostOutput(int64_t index) const {
    const BufferT &buffer = useBuffer(index);
    require(buffer.kind == BufferKind::Output && buffer.place == Place::Host,
            "buffer {} must be an output on the host", index);
  }

  const ValueTypeT &useArgument(uint32_t index) const {
    requireIndex("argument", index, plan.arguments.size());
    return *plan.arguments[index];
  }

  void validateStage(const StageT &stage) {
    require(stage.sizes_end >= sizesEnd && stage.sizes_end <= plan.sizes.size(),
            "a stage's sizes must end in [{}, {}], got {}", sizesEnd, plan.sizes.size(),
            stage.sizes_end);
    require(stage.buffers_end >= buffersEnd && stage.buffers_end <= plan.buffers.size(),
            "a stage's buffers must end in [{}, {}], got {}", buffersEnd, plan.buffers.size(),
            stage.buffers_end);
    for (; sizesEnd < stage.sizes_end; ++sizesEnd)
      validateSize(*plan.sizes[sizesEnd]);
    for (const Requirement &requirement : stage.requirements) {
      useSize(requirement.value());
      useSize(requirement.limit());
      requireIndex("check", requirement.check(), plan.checks.size());
    }
    for (; buffersEnd < stage.buffers_end; ++buffersEnd)
      validateBuffer(*plan.buffers[buffersEnd]);
    steps.validate(stage);
    if (stage.jump_unless != -1) {
      require(stage.jump != -1, "stage {} has a condition but no jump", currentStage);
      useSize(stage.jump_unless);
    }
  }

  void validateSize(const SizeT &size) const {
    requireEnum("size op", size.op);
    const std::vector<uint32_t> &operands = size.operands;
    switch (size.op) {
    case SizeOp::Constant:
      return;
    case SizeOp::Argument:
      requireCount("size operands", operands.size(), 2);
      return requireIndex("axis", operands[1], extentCount(useArgument(operands[0])));
    case SizeOp::Read:
      requireCount("size operands", operands.size(), 1);
      return require(useBuffer(operands[0]).place == Place::Host,
                     "a size reads buffer {}, which is not on the host", operands[0]);
    case SizeOp::Scratch:
      matchSignature(size);
      break;
    default:
      requireCount("size operands", operands.size(), 2);
    }
    for (uint32_t operand : operands)
      useSize(operand);
  }

  void validateBuffer(const BufferT &buffer) const {
    requireEnum("buffer kind", buffer.kind);
    requireEnum("place", buffer.place);
    if (buffer.kind == BufferKind::Argument)
      requireIndex("part", buffer.part, partCount(useArgument(buffer.argument).storage));
    if (isLaidOut(buffer))
      useSize(buffer.bytes);
    if (buffer.kind == BufferKind::Guest)
      validateGuest(buffer);
    if (buffer.kind == BufferKind::Output)
      require(flow.isSureToPrecede(currentStage, plan.stages.size()) && !flow.loopEnd(currentStage),
              "stage {} owns an output, so it must not be in a branch or a loop", currentStage);
  }

  void validateGuest(const BufferT &guest) const {
    uint32_t first = firstBufferOf(plan, currentStage);
    auto useHolder = [&](uint32_t index, BufferKind kind) {
      const BufferT &holder = useBuffer(index);
      require(holder.kind == kind && holder.place == guest.place && index >= first,
              "buffer {} must be of kind {}, and in the stage and place of its guest", index,
              EnumNameBufferKind(kind));
    };
    useHolder(guest.slot, BufferKind::Slot);
    for (uint32_t output : guest.outputs)
      useHolder(output, BufferKind::Output);
  }

  void validateResult(const ResultT &result) const {
    validateType(*result.type);
    requireCount("result parts", result.parts.size(), partCount(result.type->storage));
    for (uint32_t part : result.parts)
      require(useBuffer(part).kind == BufferKind::Output, "buffer {} must be an output", part);
    requireCount("result extents", result.extents.size(), extentCount(*result.type));
    for (const format::Extent &extent : result.extents) {
      useSize(extent.size());
      if (extent.buffer() != -1)
        useHostOutput(extent.buffer());
    }
    for (int32_t count : result.device_counts)
      require(count == -1 || useBuffer(count).kind == BufferKind::Output,
              "buffer {} must be an output", count);
  }

  StepValidator steps;
};

} // namespace

void validate(const Plan &plan) {
  require(plan.stream_count >= 1 && plan.stream_count <= maxStreams,
          "there must be 1 to {} streams, got {}", maxStreams, plan.stream_count);
  require(plan.event_count <= maxEvents, "there must be at most {} events, got {}", maxEvents,
          plan.event_count);
  require(plan.memory_limit >= -1, "the memory limit must be -1 or more, got {}",
          plan.memory_limit);
  for (const auto &argument : plan.arguments)
    validateType(*argument);
  if (plan.host_code)
    validateHostCode(*plan.host_code);
  for (const auto &kernel : plan.kernels)
    validateKernel(plan, *kernel);
  auto records = std::ranges::count(plan.buffers, BufferKind::Errors, &BufferT::kind);
  require(records <= 1, "there must be at most one error record, got {}", records);
  Validator(plan).run();
}

} // namespace sluice::runtime
