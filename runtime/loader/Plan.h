#pragma once

#include "runtime/format/program_generated.h"
#include "runtime/library/Operands.h"

#include <stdexcept>
#include <utility>

#include <dlpack/dlpack.h>

namespace sluice::runtime {

/// The contents of a .slx file, unpacked. runtime/format/program.fbs describes them.
using Plan = format::ProgramT;

using Steps = std::vector<std::unique_ptr<format::StepT>>;

/// Calls `visitor` with the step's command.
template <typename Visitor>
void visitCommand(const format::StepT &step, const Visitor &visitor) {
  switch (step.command.type) {
  case format::Command::Launch:
    return visitor(*step.command.AsLaunch());
  case format::Command::Call:
    return visitor(*step.command.AsCall());
  case format::Command::Copy:
    return visitor(*step.command.AsCopy());
  case format::Command::Clear:
    return visitor(*step.command.AsClear());
  case format::Command::Record:
    return visitor(*step.command.AsRecord());
  case format::Command::Wait:
    return visitor(*step.command.AsWait());
  case format::Command::If:
    return visitor(*step.command.AsIf());
  case format::Command::While:
    return visitor(*step.command.AsWhile());
  case format::Command::Callback:
    return visitor(*step.command.AsCallback());
  case format::Command::NONE:
    break;
  }
  throw std::logic_error("a step has no command");
}

/// Calls `visitor` with each step, nested ones included.
template <typename Visitor>
void forEachStep(const Steps &steps, const Visitor &visitor) {
  for (const auto &step : steps) {
    visitor(std::as_const(*step));
    if (const format::IfT *branch = step->command.AsIf()) {
      forEachStep(branch->then_steps, visitor);
      forEachStep(branch->else_steps, visitor);
    } else if (const format::WhileT *loop = step->command.AsWhile()) {
      forEachStep(loop->steps, visitor);
    }
  }
}

/// Whether it gets its address from its size, in each call.
inline bool isLaidOut(const format::BufferT &buffer) {
  using enum format::BufferKind;
  return buffer.kind == Slot || buffer.kind == Output || buffer.kind == Guest;
}

inline format::Place placeOf(const Plan &plan, uint32_t index) {
  const format::BufferT &buffer = *plan.buffers[index];
  return buffer.kind == format::BufferKind::Argument ? plan.arguments[buffer.argument]->place
                                                     : buffer.place;
}

/// Whether the GPU code of this architecture has the variant.
inline bool existsFor(const format::GpuVariantT &variant, uint32_t architecture) {
  return variant.architecture == 0 || variant.architecture == architecture;
}

inline uint32_t firstBufferOf(const Plan &plan, size_t stage) {
  return stage == 0 ? 0 : plan.stages[stage - 1]->buffers_end;
}

/// The arrays of a value, in the order of `format::Storage`.
enum Part : unsigned { Values, Indices, Offsets };

constexpr unsigned partCount(format::Storage storage) { return static_cast<unsigned>(storage) + 1; }

/// A value has an extent for each axis; a sparse one has its stored count too.
inline size_t extentCount(const format::ValueTypeT &type) {
  return type.shape.size() + (type.storage == format::Storage::Dense ? 0 : 1);
}

constexpr ElementType libraryType(format::ElementType type) {
  static_assert(static_cast<int>(format::ElementType::MAX) == static_cast<int>(ElementType::C128));
  return static_cast<ElementType>(type);
}

/// `kDLBool`, which headers before DLPack 0.8 lack.
inline constexpr uint8_t dlpackBoolCode = 6;

constexpr DLDataType dlpackType(format::ElementType type) {
  using enum format::ElementType;
  auto bits = static_cast<uint8_t>(8 * byteWidth(libraryType(type)));
  switch (type) {
  case Bool:
    return {dlpackBoolCode, bits, 1};
  case U8:
    return {kDLUInt, bits, 1};
  case F16:
  case F32:
  case F64:
    return {kDLFloat, bits, 1};
  case BF16:
    return {kDLBfloat, bits, 1};
  case C64:
  case C128:
    return {kDLComplex, bits, 1};
  default:
    return {kDLInt, bits, 1};
  }
}

} // namespace sluice::runtime
