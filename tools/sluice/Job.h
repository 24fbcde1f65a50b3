#pragma once

#include "sluice/compiler.h"
#include "tools/sluice/Execution.h"
#include "tools/sluice/ProgramFile.h"

#include <optional>

namespace sluice::cli {

/// What `run` and `bench` are told about the program and its inputs.
struct JobFlags {
  std::string file;
  /// Absent for "auto".
  std::optional<DLDevice> device;
  /// Each is "PATH" or "NAME=PATH".
  std::vector<std::string> inputs;
  /// Files whose tensors serve the arguments of the same names.
  std::vector<std::string> weights;
  /// 0 is off.
  uint64_t adversarySeed = 0;
  CompileOptions options;
  /// The flags given that only the compiler can follow.
  std::vector<std::string> sourceOnlyFlags;
};

/// A program that is loaded, and whose inputs are named but, except for weights, not yet read.
class Job {
public:
  explicit Job(const JobFlags &flags);

  /// Makes a context, and binds the inputs. Call it once.
  std::unique_ptr<Execution> start();

  const JobFlags &flags;
  const ProgramFile file;
  const DLDevice device;
  const Program program;
  const Signature signature;

private:
  struct Weight {
    std::string path;
    formats::Value value;
  };

  std::map<std::string, Weight> weights;
  /// Empty for a weight.
  std::vector<std::string> inputPaths;
};

} // namespace sluice::cli
