#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// A later release may add cases to an enum, and fields to the end of a struct. Source keeps
// compiling; a binary needs the release whose headers it was built with.

namespace sluice {

enum class SyncMode {
  /// Sizes stay on the device wherever they can.
  Minimal,
  /// The host reads every data-dependent size at once, as frameworks do.
  Eager,
};

/// Only `Program` and `JsonExplanation` have a form that later releases keep.
enum class Output {
  /// The bytes of a .slx file.
  Program,
  /// The input, checked and simplified.
  Graph,
  /// The scheduled plan and its kernels.
  Stream,
  /// The generated kernels, for the highest architecture asked for.
  Ptx,
  /// The plan's host syncs with their causes and remedies, its sizes, its memory and its schedule.
  TextExplanation,
  JsonExplanation,
  /// A self-contained page, which draws the schedule.
  HtmlExplanation,
};

struct CompileOptions {
  /// Names the source in diagnostics and in run-time errors. It should not name a file that a
  /// `loc` in the source does, since a diagnostic there would quote the source instead.
  std::string sourceName = "<source>";
  /// "cpu", "cuda" (sm_80 and sm_90), or a GPU such as "sm_90". Code for a GPU also runs on later
  /// ones. Code for the CPU is always included.
  std::vector<std::string> targets = {};
  Output output = Output::Program;
  SyncMode sync = SyncMode::Minimal;
  /// The compile fails if a step needs more.
  std::optional<unsigned> maxHostSyncs = {};
  /// The most streams that the plan may use on each device; at least 1.
  unsigned streams = 4;
  /// The most bytes of device memory that a step's temporaries and results may take; at least 0.
  std::optional<int64_t> memoryLimit = {};
};

enum class Severity { Error, Warning, Note };

struct Diagnostic {
  Severity severity = Severity::Error;
  /// Empty, with a line and a column of 0, for one that is about no place in a source.
  std::string file = {};
  unsigned line = 0, column = 0;
  std::string message = {};

  bool operator==(const Diagnostic &) const = default;
};

struct Compilation {
  /// Absent when the compile failed.
  std::optional<std::string> output;
  /// Errors and warnings with their source lines, ready to print.
  std::string log;
  /// The same, one by one. A note follows what it is about.
  std::vector<Diagnostic> diagnostics = {};
};

/// Compiles MLIR text. Any number of threads may call it at once. It throws only `std::bad_alloc`.
[[gnu::visibility("default")]] Compilation compile(std::string_view source,
                                                   const CompileOptions &options);

/// Remembers compiles that succeeded, by their source, their options, this build of Sluice and the
/// host's processor. Any number of threads may use it at once; equal requests share one compile.
class [[gnu::visibility("default")]] CompileCache {
public:
  /// Keeps the latest 256 MiB in memory. With a folder, it also keeps every entry there, and
  /// one user's processes may share it. A damaged entry is made again, and one that cannot be saved
  /// costs a warning. Entries hold native code, so nobody whom you do not trust may write to the
  /// folder.
  explicit CompileCache(std::filesystem::path folder = {});
  ~CompileCache();

  /// Gives what `sluice::compile` would.
  Compilation compile(std::string_view source, const CompileOptions &options);

private:
  struct State;
  std::unique_ptr<State> state;
};

/// Whether `name` may stand in `CompileOptions::targets`.
[[gnu::visibility("default")]] bool isTarget(std::string_view name);

/// False when Sluice was built without the CUDA toolkit; GPU targets then fail to compile.
[[gnu::visibility("default")]] bool supportsCuda();

} // namespace sluice
