#pragma once

#include "runtime/format/program_generated.h"

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

namespace sluice::test {

/// For `ProgramBuilder::add` and `sumProgram`.
inline constexpr bool delayed = true;

/// Writes plans by hand, one stage after another. Functions return the index of what they add.
class ProgramBuilder {
public:
  /// Starts with the kernels of TestKernels.h and an open stage.
  ProgramBuilder();

  uint32_t argument(const std::string &name, std::vector<int64_t> shape,
                    format::ElementType element = format::ElementType::I64,
                    format::Storage storage = format::Storage::Dense);
  void result(std::vector<uint32_t> parts, std::vector<format::Extent> extents,
              format::ElementType element = format::ElementType::I64,
              format::Storage storage = format::Storage::Dense);

  uint32_t constant(int64_t value);
  uint32_t size(format::SizeOp op, std::vector<uint32_t> operands);
  uint32_t axis(uint32_t argument, uint32_t axis = 0);
  /// The bytes of `count` I64s.
  uint32_t words(uint32_t count);

  uint32_t part(uint32_t argument, uint32_t part = 0);
  uint32_t slot(uint32_t bytes, format::Place place = format::Place::Device);
  uint32_t output(uint32_t bytes, format::Place place = format::Place::Device);
  uint32_t guest(uint32_t bytes, uint32_t slot, std::vector<uint32_t> outputs);
  uint32_t constantBuffer(const std::vector<int64_t> &values,
                          format::Place place = format::Place::Device);
  uint32_t errorRecord(format::Place place = format::Place::Device);
  uint32_t scratch(const std::string &kernel, std::vector<format::ElementType> types,
                   std::vector<uint32_t> capacities, format::Place place = format::Place::Device);

  uint32_t check(const std::string &location, const std::string &message);
  void require(format::Requirement requirement);

  /// Later steps go to this stream.
  void onStream(uint32_t index);
  format::LaunchT &launch(uint32_t kernel, std::vector<uint32_t> buffers,
                          std::vector<uint32_t> sizes, uint32_t rows);
  /// sum = left + right over `count` I64s. A delay makes a missing wait give a wrong answer.
  void add(uint32_t left, uint32_t right, uint32_t sum, uint32_t count, bool isDelayed = false);
  format::CallT &call(const std::string &kernel, std::vector<format::Operand> reads,
                      std::vector<format::Operand> writes, std::vector<format::Extent> extents);
  void copy(uint32_t source, uint32_t target, uint32_t bytes);
  void clear(uint32_t target, uint32_t bytes);
  uint32_t record();
  void wait(uint32_t event);

  /// The steps that a body adds become host steps, or nested ones.
  using Body = std::function<void()>;
  void onHost(const Body &body);
  void branch(uint32_t flag, const Body &thenBody, const Body &elseBody = [] {});
  void loop(uint32_t flag, const Body &body);

  /// The open stage. The reference stays valid, so a jump can be aimed later.
  format::StageT &stage() { return *program.stages.back(); }
  /// Returns the index of the stage that it opens.
  int32_t nextStage(std::vector<uint32_t> syncs = {});
  /// Ends the stage with a host stop for the current stream.
  void syncHost();
  /// Copies the error record to the host and clears it, as a compiled plan does at its end.
  void reportErrors(uint32_t record);

  /// Closes the stage, so that a test can damage what it likes.
  format::ProgramT &plan();

private:
  using Steps = std::vector<std::unique_ptr<format::StepT>>;

  void fill(Steps &steps, const Body &body);
  uint32_t buffer(format::BufferKind kind, format::Place place, uint32_t bytes);
  template <typename Command>
  format::CommandUnion &step(Command command);

  format::ProgramT program;
  uint32_t stream = 0;
  /// Null for the open stage's steps.
  Steps *openList = nullptr;
};

std::vector<std::byte> serialize(const format::ProgramT &plan);

/// sum = left + right, for vectors of one length. Buffer 2 is the sum.
ProgramBuilder sumProgram(bool isDelayed = false);

} // namespace sluice::test
