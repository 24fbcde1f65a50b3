#include "tools/sluice/CommandLine.h"

#include "tools/sluice/BenchCommand.h"
#include "tools/sluice/CompileCommand.h"
#include "tools/sluice/Errors.h"
#include "tools/sluice/ExplainCommand.h"
#include "tools/sluice/RunCommand.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <charconv>
#include <limits>

namespace sluice::cli {
namespace {

/// Flags are taken as text, since CLI11's own conversions read "010" as 8 and wrap "-1".
CLI::Option *addFlag(CLI::App &command, const std::string &flag, const std::string &valueName,
                     const std::string &help, const std::function<void(const std::string &)> &set) {
  return command.add_option(flag, CLI::callback_t(), help)
      ->type_name(valueName)
      ->each([flag, set](const std::string &text) {
        if (text.empty())
          fail<UsageError>("{} needs a value", flag);
        set(text);
      });
}

CLI::Option *addRepeatedFlag(CLI::App &command, const std::string &flag, const std::string &help,
                             std::vector<std::string> &values) {
  return addFlag(command, flag, "[NAME=]PATH", help,
                 [&values](const std::string &text) { values.push_back(text); })
      ->take_all();
}

template <typename Count>
std::optional<Count> parseCount(std::string_view text) {
  Count count = 0;
  auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || end != text.data() + text.size() || text.starts_with('-'))
    return std::nullopt;
  return count;
}

template <typename Count>
Count requireCount(std::string_view flag, std::string_view text, Count least) {
  std::optional<Count> count = parseCount<Count>(text);
  if (!count || *count < least)
    fail<UsageError>("{} takes a whole number from {} to {}, got '{}'", flag, least,
                     std::numeric_limits<Count>::max(), text);
  return *count;
}

CLI::Option *addCountFlag(CLI::App &command, const std::string &flag, const std::string &help,
                          auto least, auto &target) {
  return addFlag(command, flag, "N", help, [flag, least, &target](const std::string &text) {
    target = requireCount(flag, text, least);
  });
}

template <typename Choice>
CLI::Option *addChoiceFlag(CLI::App &command, const std::string &flag, const std::string &help,
                           const std::vector<std::pair<std::string, Choice>> &choices,
                           Choice &target) {
  std::string names;
  for (const auto &choice : choices)
    names += (names.empty() ? "" : "|") + choice.first;
  return addFlag(command, flag, names, help, [=, &target](const std::string &text) {
    auto found = std::ranges::find(choices, text, &std::pair<std::string, Choice>::first);
    if (found == choices.end())
      fail<UsageError>("{} takes {}, got '{}'", flag, names, text);
    target = found->second;
  });
}

std::optional<DLDevice> parseDevice(std::string_view name) {
  constexpr std::string_view numbered = "cuda:";
  if (name == "auto")
    return std::nullopt;
  if (name == "cpu" || name == "cuda")
    return DLDevice{name == "cpu" ? kDLCPU : kDLCUDA, 0};
  if (name.starts_with(numbered))
    if (std::optional<int> number = parseCount<int>(name.substr(numbered.size())))
      return DLDevice{kDLCUDA, *number};
  fail<UsageError>("--device takes auto, cpu, cuda or cuda:N, got '{}'", name);
}

std::vector<CLI::Option *> addScheduleFlags(CLI::App &command, CompileOptions &options) {
  return {addChoiceFlag(command, "--sync", "eager reads each data-dependent size back at once",
                        {{"minimal", SyncMode::Minimal}, {"eager", SyncMode::Eager}}, options.sync),
          addCountFlag(command, "--max-host-syncs", "Fail if a step needs more host syncs", 0U,
                       options.maxHostSyncs),
          addCountFlag(
              command, "--streams",
              fmt::format("Use at most N streams on each device (default: {})", options.streams),
              1U, options.streams),
          addCountFlag(command, "--memory-limit",
                       "The most device memory for a step's temporaries and results", int64_t{0},
                       options.memoryLimit)
              ->type_name("BYTES")};
}

void addTargetFlag(CLI::App &command, CompileOptions &options) {
  auto addTarget = [&options](const std::string &name) {
    if (!isTarget(name))
      fail<UsageError>("--target takes cpu, cuda or a supported GPU such as sm_90, got '{}'", name);
    options.targets.push_back(name);
  };
  addFlag(command, "--target", "cpu|cuda|sm_90,...", "Processors to generate code for", addTarget)
      ->delimiter(',')
      ->take_all();
}

void addCompileCommand(CLI::App &app, CompileCommand &compile) {
  CLI::App &command = *app.add_subcommand("compile", "Compile a graph to a .slx file");
  addFlag(command, "FILE", "", "MLIR source or a .onnx file", [&](const std::string &path) {
    compile.file = path;
  })->required();
  addFlag(command, "-o", "OUT", "Where to write (default: FILE's name with .slx)",
          [&](const std::string &path) { compile.outputPath = path; });
  addTargetFlag(command, compile.options);
  addChoiceFlag(command, "--emit", "Print this stage instead of writing a .slx",
                {{"graph", Output::Graph}, {"stream", Output::Stream}, {"ptx", Output::Ptx}},
                compile.options.output);
  addScheduleFlags(command, compile.options);
  command.callback([&] { compile.execute(); });
}

void addExplainCommand(CLI::App &app, ExplainCommand &explain) {
  CLI::App &command =
      *app.add_subcommand("explain", "Report a graph's host syncs, sizes, memory and schedule");
  addFlag(command, "FILE", "", "MLIR source or a .onnx file", [&](const std::string &path) {
    explain.file = path;
  })->required();
  addTargetFlag(command, explain.options);
  command.add_flag("--json", explain.asJson, "Print JSON instead of text");
  addFlag(command, "--html", "OUT", "Also write a page that draws the schedule",
          [&](const std::string &path) { explain.htmlPath = path; });
  addScheduleFlags(command, explain.options);
  command.callback([&] { explain.execute(); });
}

void addInputFlags(CLI::App &command, JobFlags &flags) {
  addFlag(command, "FILE", "", "MLIR source, a .onnx or a .slx", [&](const std::string &path) {
    flags.file = path;
  })->required();
  addFlag(command, "--device", "auto|cpu|cuda[:N]", "Where to run (default: GPU 0, else the CPU)",
          [&](const std::string &name) { flags.device = parseDevice(name); });
  addRepeatedFlag(command, "--input",
                  "An argument: .npy, .npz, safetensors, Matrix Market, or a scalar's value",
                  flags.inputs);
  addRepeatedFlag(command, "--weights", "A safetensors or .npz file of arguments, by their names",
                  flags.weights)
      ->type_name("PATH");
}

/// Adds the schedule's flags, which a .slx file cannot follow.
void finishJobCommand(CLI::App &command, auto &job) {
  command.callback([&job, scheduleFlags = addScheduleFlags(command, job.flags.options)] {
    for (const CLI::Option *flag : scheduleFlags)
      if (flag->count() > 0)
        job.flags.sourceOnlyFlags.push_back(flag->get_name());
    job.execute();
  });
}

void addRunCommand(CLI::App &app, RunCommand &run) {
  CLI::App &command = *app.add_subcommand("run", "Run a graph on values from files");
  addInputFlags(command, run.flags);
  addRepeatedFlag(command, "--output", "Save a result, or by name an updated argument",
                  run.outputs);
  addCountFlag(command, "--steps", "Run N times, keeping updated state (default: 1)", int64_t{1},
               run.steps);
  addCountFlag(command, "--adversary", "On the CPU, reorder work as far as the waits allow",
               uint64_t{0}, run.flags.adversarySeed)
      ->type_name("SEED");
  finishJobCommand(command, run);
}

void addBenchCommand(CLI::App &app, BenchCommand &bench) {
  CLI::App &command = *app.add_subcommand("bench", "Time a graph's steps, and each of its kernels");
  addInputFlags(command, bench.flags);
  addCountFlag(command, "--steps", fmt::format("Time N steps (default: {})", bench.steps),
               int64_t{1}, bench.steps);
  command.add_flag("--json", bench.asJson, "Print JSON instead of text");
  addFlag(command, "--trace", "OUT", "Also write one step as a trace that Perfetto opens",
          [&](const std::string &path) { bench.tracePath = path; });
  finishJobCommand(command, bench);
}

} // namespace

void runCommandLine(int argc, char **argv) {
  CLI::App app("Compiles and runs graphs of tensor and sparse ops.", "sluice");
  app.set_help_flag("-h,--help", "Print this help");
  app.set_version_flag(
      "--version",
      fmt::format("sluice {} ({})", SLUICE_VERSION, supportsCuda() ? "cpu, cuda" : "cpu"),
      "Print the version, and the devices that this build supports");
  app.require_subcommand(0, 1);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.get_formatter()->label("REQUIRED", "");
  CompileCommand compile;
  addCompileCommand(app, compile);
  RunCommand run;
  addRunCommand(app, run);
  ExplainCommand explain;
  addExplainCommand(app, explain);
  BenchCommand bench;
  addBenchCommand(app, bench);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success &request) {
    app.exit(request);
    return;
  } catch (const CLI::ParseError &error) {
    fail<UsageError>("{}; see 'sluice {}--help'", error.what(),
                     app.get_subcommands().empty() ? ""
                                                   : app.get_subcommands()[0]->get_name() + " ");
  }
  if (app.get_subcommands().empty())
    fail<UsageError>("expected a command, compile, run, explain or bench; see 'sluice --help'");
}

} // namespace sluice::cli
