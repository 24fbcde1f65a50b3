#pragma once

#include "test/runtime/Harness.h"

#include <sluice/compiler.h>

/// Tests of the C API on programs that the compiler makes.
namespace sluice::test {

inline CompileOptions optionsForThisMachine() {
  CompileOptions options;
  options.sourceName = "test.mlir";
  if (int32_t architecture = 0; sluice_cuda_architecture(0, &architecture) == SLUICE_OK)
    options.targets = {"sm_" + std::to_string(architecture)};
  return options;
}

inline Program load(const Compilation &compilation) {
  if (!compilation.output)
    throw std::runtime_error(compilation.log);
  sluice_program *program;
  succeed(sluice_program_load(compilation.output->data(), compilation.output->size(), &program));
  return Program(program);
}

inline Program build(std::string_view source) {
  static CompileCache cache;
  return load(cache.compile(source, optionsForThisMachine()));
}

inline sluice_pending peek(const Results &results, size_t index = 0) {
  sluice_pending pending;
  succeed(sluice_results_peek(results.get(), index, &pending));
  return pending;
}

/// Counts the times that it is released as the owner of a call's arguments.
struct CountedOwner {
  int releases = 0;

  void giveTo(sluice_context *context) {
    succeed(sluice_context_keep(context, &releases, [](void *n) { ++*static_cast<int *>(n); }));
  }
};

/// The distinct ids, and a table's entry for each.
inline constexpr std::string_view lookUpSource = R"(
func.func @look_up(%table: tensor<?xi64>, %ids: tensor<?xi64>) -> (tensor<?xi64>, tensor<?xi64>) {
  %rows = graph.unique %ids : tensor<?xi64> -> tensor<?xi64>
  %entries = graph.take %table[%rows] : tensor<?xi64>, tensor<?xi64> -> tensor<?xi64>
  return %rows, %entries : tensor<?xi64>, tensor<?xi64>
})";

} // namespace sluice::test
