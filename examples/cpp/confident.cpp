// Builds a graph, compiles it through a cache, and runs it on the GPU if there is one:
// `confident [CACHE_FOLDER]`.

#include <sluice/builder.h>
#include <sluice/runtime.h>

#include <cstdlib>
#include <iostream>

namespace {

constexpr DLDevice cpu{kDLCPU, 0};

[[noreturn]] void fail(const std::string &message) {
  std::cerr << message << "\n";
  std::exit(1);
}

void check(sluice_status status) {
  if (status != SLUICE_OK)
    fail(sluice_last_error());
}

/// The rows whose likeliest class has a probability above 0.9, and those classes. Only the device
/// learns how many there are.
std::string buildSource() {
  using namespace sluice::builder;
  Graph g("confident");
  Value logits = g.argument("logits", {DType::Float32, {dynamic, 3}});
  Value best = g.reduce(Reduction::Max, g.softmax(logits), {.axes = Axes{1}});
  Value rows = g.reshape(g.nonzero(g.binary(Binary::Greater, best, 0.9)), {-1});
  g.result("rows", rows);
  g.result("classes", g.reduce(Reduction::ArgMax, g.take(logits, rows), {.axes = Axes{1}}));
  if (const std::optional<sluice::Diagnostic> &error = g.error())
    fail(error->file + ":" + std::to_string(error->line) + ": " + error->message);
  return *g.source();
}

sluice_program *compileFor(DLDevice device, sluice::CompileCache &cache) {
  sluice::CompileOptions options;
  options.maxHostSyncs = 0;
  if (device.device_type == kDLCUDA) {
    int32_t architecture = 0;
    check(sluice_cuda_architecture(device.device_id, &architecture));
    options.targets = {"sm_" + std::to_string(architecture)};
  }
  sluice::Compilation compiled = cache.compile(buildSource(), options);
  if (!compiled.output)
    fail(compiled.log);
  sluice_program *program = nullptr;
  check(sluice_program_load(compiled.output->data(), compiled.output->size(), &program));
  return program;
}

std::vector<int64_t> fetch(sluice_results *results, size_t index) {
  sluice_value value;
  check(sluice_results_get(results, index, &value));
  std::vector<int64_t> numbers(value.values.shape[0]);
  check(sluice_memory_copy(cpu, numbers.data(), value.values.device, value.values.data,
                           numbers.size() * sizeof(int64_t)));
  return numbers;
}

} // namespace

int main(int count, char **arguments) {
  DLDevice device = sluice_cuda_device_count() > 0 ? DLDevice{kDLCUDA, 0} : cpu;
  sluice::CompileCache cache(count > 1 ? arguments[1] : "");
  sluice_program *program = compileFor(device, cache);
  sluice_context_options options{sizeof options, device, /*disable_graphs=*/0,
                                 /*adversary_seed=*/0};
  sluice_context *context = nullptr;
  check(sluice_context_create(program, &options, &context));

  float logits[4][3] = {{0, 5, 0}, {1, 1, 1}, {0, 2, 0}, {-3, 0, 4}};
  int64_t shape[] = {4, 3};
  sluice_value input{}; // NOLINT(bugprone-invalid-enum-default-initialization)
  input.values = {nullptr, device, 2, {kDLFloat, 32, 1}, shape, nullptr, 0};
  check(sluice_memory_allocate(device, sizeof logits, &input.values.data));
  check(sluice_memory_copy(device, input.values.data, cpu, logits, sizeof logits));
  check(sluice_context_bind(context, 0, &input));

  sluice_results *results = nullptr;
  check(sluice_context_run(context, &results));
  std::vector<int64_t> rows = fetch(results, 0), classes = fetch(results, 1);
  for (size_t index = 0; index < rows.size(); ++index)
    std::cout << "row " << rows[index] << ": class " << classes[index] << "\n";

  sluice_results_release(results);
  sluice_context_release(context);
  sluice_memory_free(device, input.values.data);
  sluice_program_release(program);
}
