#include "sluice/compiler.h"

#include "compiler/GraphLimits.h"
#include "compiler/Importer.h"
#include "compiler/MemoryLimit.h"
#include "compiler/Pipeline.h"
#include "compiler/Stack.h"
#include "compiler/codegen/Codegen.h"
#include "compiler/codegen/ToLlvm.h"
#include "compiler/explain/Explain.h"
#include "compiler/explain/Reports.h"
#include "compiler/writer/PlanWriter.h"
#include "compiler/writer/Serialize.h"

#include <llvm/Support/Error.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/VirtualFileSystem.h>

#include <set>

using namespace mlir;

namespace sluice {
namespace {

using Architectures = std::set<unsigned>;

/// Enough for the deepest nesting. The caller's own stack may be smaller.
constexpr size_t leastStack = size_t{16} << 20;

std::optional<Architectures> parseTarget(StringRef name) {
  if (name == "cpu")
    return Architectures();
  if (name == "cuda")
    return Architectures{80, 90};
  unsigned architecture = 0;
  if (!name.consume_front("sm_") || name.getAsInteger(10, architecture) || architecture < 80 ||
      architecture > 999)
    return std::nullopt;
  return Architectures{architecture};
}

/// Gives the GPU architectures that the options name.
llvm::Expected<Architectures> checkOptions(const CompileOptions &options) {
  if (options.streams == 0)
    return llvm::createStringError("a plan needs at least 1 stream");
  if (options.memoryLimit.value_or(0) < 0)
    return llvm::createStringError("the memory limit cannot be negative");
  Architectures all;
  for (const std::string &name : options.targets) {
    std::optional<Architectures> some = parseTarget(name);
    if (!some)
      return llvm::createStringError("unknown target '" + Twine(name) +
                                     "'; use cpu, cuda, or sm_80 or later");
    all.merge(*some);
  }
  if (options.output == Output::Ptx && all.empty())
    return llvm::createStringError("PTX needs a GPU target");
  if (!all.empty() && !supportsCuda())
    return llvm::createStringError("this Sluice was built without the CUDA toolkit, so its only "
                                   "target is cpu");
  return all;
}

std::string print(ModuleOp module) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  module.print(stream, OpPrintingFlags().useLocalScope());
  return text + "\n";
}

std::optional<std::string> emitCode(ModuleOp module, Architectures architectures,
                                    const CompileOptions &options) {
  Output output = options.output;
  func::FuncOp plan = planOf(module);
  auto kernels = llvm::to_vector(module.getOps<func::FuncOp>());
  llvm::erase(kernels, plan);
  auto [program, constants] = writePlan(plan, kernels);
  program.memory_limit = options.memoryLimit.value_or(-1);

  codegen::loadCodegenDialects(*module.getContext());
  if (output == Output::Ptx)
    architectures = {*architectures.rbegin()};
  auto generateGpuCode = [&] {
    return success(llvm::all_of(architectures, [&](unsigned architecture) {
      return succeeded(codegen::generateGpuCode(plan.getLoc(), kernels, architecture, program));
    }));
  };
  if (output == Output::Ptx)
    return failed(generateGpuCode()) ? std::nullopt : std::optional(program.gpu_code.front()->ptx);
  if (failed(codegen::generateHostCode(kernels, program, generateGpuCode)))
    return std::nullopt;
  return serialize(std::move(program), constants, plan.getLoc());
}

std::optional<std::string> report(ModuleOp graph, ModuleOp scheduled,
                                  std::string (*render)(const explain::Explanation &)) {
  std::optional<explain::Explanation> explanation = explain::explainPlan(graph, scheduled);
  return explanation ? std::optional(render(*explanation)) : std::nullopt;
}

std::optional<std::string> compileGraph(ModuleOp module, const CompileOptions &options,
                                        const Architectures &architectures) {
  PassManager passes(module.getContext());
  addGraphPasses(passes);
  if (failed(passes.run(module)))
    return std::nullopt;
  if (options.output == Output::Graph)
    return print(module);
  OwningOpRef<ModuleOp> scheduled = scheduleWithinLimit(module, options);
  if (!scheduled)
    return std::nullopt;
  switch (options.output) {
  case Output::Stream:
    return print(*scheduled);
  case Output::TextExplanation:
    return report(module, *scheduled, explain::toText);
  case Output::JsonExplanation:
    return report(module, *scheduled, explain::toJson);
  case Output::HtmlExplanation:
    return report(module, *scheduled, explain::toHtml);
  default:
    return emitCode(*scheduled, architectures, options);
  }
}

std::optional<std::string> run(const llvm::SourceMgr &source, MLIRContext &context,
                               const CompileOptions &options, const Architectures &architectures) {
  OwningOpRef<ModuleOp> module = importText(source, context);
  if (!module)
    return std::nullopt;
  FailureOr<size_t> ops = checkGraphLimits(*module);
  if (failed(ops))
    return std::nullopt;
  // Passes recurse along chains of values.
  constexpr size_t stackForEachOp = 1024;
  std::optional<std::string> output;
  runWithStack(leastStack + *ops * stackForEachOp,
               [&] { output = compileGraph(*module, options, architectures); });
  return output;
}

/// A diagnostic quotes the file that its location names. A pipe or a device might never end.
class RegularFiles final : public llvm::vfs::ProxyFileSystem {
public:
  RegularFiles() : ProxyFileSystem(llvm::vfs::getRealFileSystem()) {}

  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(const Twine &path) override {
    if (!llvm::sys::fs::is_regular_file(path))
      return std::make_error_code(std::errc::invalid_argument);
    return ProxyFileSystem::openFileForRead(path);
  }
};

void record(const mlir::Diagnostic &diagnostic, std::vector<Diagnostic> &all) {
  DiagnosticSeverity severity = diagnostic.getSeverity();
  Diagnostic &entry = all.emplace_back();
  entry.severity = severity == DiagnosticSeverity::Error     ? Severity::Error
                   : severity == DiagnosticSeverity::Warning ? Severity::Warning
                                                             : Severity::Note;
  entry.message = diagnostic.str();
  if (auto place = diagnostic.getLocation()->findInstanceOf<FileLineColRange>()) {
    entry.file = place.getFilename().str();
    entry.line = place.getStartLine();
    entry.column = place.getStartColumn();
  }
  for (const mlir::Diagnostic &note : diagnostic.getNotes())
    record(note, all);
}

} // namespace

Compilation compile(std::string_view source, const CompileOptions &options) {
  llvm::Expected<Architectures> architectures = checkOptions(options);
  if (!architectures) {
    std::string message = llvm::toString(architectures.takeError());
    return {std::nullopt, "error: " + message + "\n", {{.message = message}}};
  }

  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.loadAllAvailableDialects();
  context.printOpOnDiagnostic(false);
  // Some editors start a file with a byte-order mark.
  StringRef text = source;
  text.consume_front("\xef\xbb\xbf");
  llvm::SourceMgr sources(llvm::makeIntrusiveRefCnt<RegularFiles>());
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBufferCopy(text, options.sourceName), {});
  Compilation compilation;
  llvm::raw_string_ostream log(compilation.log);
  SourceMgrDiagnosticHandler handler(sources, &context, log);
  ScopedDiagnosticHandler recorder(&context, [&](mlir::Diagnostic &diagnostic) {
    record(diagnostic, compilation.diagnostics);
    // This passes it on to the handler that prints.
    return failure();
  });
  runWithStack(leastStack,
               [&] { compilation.output = run(sources, context, options, *architectures); });
  return compilation;
}

bool isTarget(std::string_view name) { return parseTarget(name).has_value(); }

bool supportsCuda() { return SLUICE_HAS_CUDA; }

} // namespace sluice
