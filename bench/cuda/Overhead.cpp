// What Sluice costs a C or C++ host. `python -m bench.overhead` runs this, and reads its output.

#include "sluice/compiler.h"
#include "sluice/runtime.h"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <stdexcept>

namespace {

using Clock = std::chrono::steady_clock;

double microsecondsSince(Clock::time_point start) {
  return std::chrono::duration<double, std::micro>(Clock::now() - start).count();
}

void check(cudaError_t error) {
  if (error != cudaSuccess)
    throw std::runtime_error(cudaGetErrorString(error));
}

void check(sluice_status status) {
  if (status != SLUICE_OK)
    throw std::runtime_error(sluice_last_error());
}

std::string compileFile(const std::string &path, const std::string &cacheFolder) {
  std::ifstream file(path);
  if (!file)
    throw std::runtime_error("cannot read " + path);
  int32_t architecture = 0;
  check(sluice_cuda_architecture(0, &architecture));
  sluice::CompileOptions options;
  options.sourceName = path;
  options.targets = {"sm_" + std::to_string(architecture)};
  std::string source(std::istreambuf_iterator<char>(file), {});
  sluice::Compilation compiled = sluice::CompileCache(cacheFolder).compile(source, options);
  if (!compiled.output)
    throw std::runtime_error(compiled.log);
  return *compiled.output;
}

sluice_context *createContext(const std::string &bytes) {
  sluice_program *program = nullptr;
  check(sluice_program_load(bytes.data(), bytes.size(), &program));
  sluice_context_options options{sizeof options, {kDLCUDA, 0}, 0, 0};
  sluice_context *context = nullptr;
  check(sluice_context_create(program, &options, &context));
  sluice_program_release(program);
  return context;
}

/// Prints the microseconds to compile, or to find the program in the cache, and then to load it.
void measureStart(const std::string &path, const std::string &cacheFolder) {
  Clock::time_point start = Clock::now();
  std::string bytes = compileFile(path, cacheFolder);
  double compiling = microsecondsSince(start);
  sluice_context *context = createContext(bytes);
  std::printf("%f %f\n", compiling, microsecondsSince(start) - compiling);
  sluice_context_release(context);
}

template <typename Element>
void bindCopy(sluice_context *context, size_t index, const std::vector<Element> &elements,
              DLDataTypeCode code, std::vector<int64_t> shape) {
  sluice_value value{}; // NOLINT(bugprone-invalid-enum-default-initialization)
  DLTensor &tensor = value.values;
  tensor.device = {kDLCUDA, 0};
  tensor.dtype = {static_cast<uint8_t>(code), 8 * sizeof(Element), 1};
  tensor.ndim = static_cast<int32_t>(shape.size());
  tensor.shape = shape.data();
  size_t bytes = elements.size() * sizeof(Element);
  check(sluice_memory_allocate(tensor.device, bytes, &tensor.data));
  check(sluice_memory_copy(tensor.device, tensor.data, {kDLCPU, 0}, elements.data(), bytes));
  check(sluice_context_bind(context, index, &value));
}

struct Samples {
  std::vector<double> returned, finished;

  template <typename Launch>
  void take(cudaStream_t stream, const Launch &launch) {
    Clock::time_point start = Clock::now();
    launch();
    returned.push_back(microsecondsSince(start));
    check(cudaStreamSynchronize(stream));
    finished.push_back(microsecondsSince(start));
  }

  void printMedians() {
    std::ranges::sort(returned);
    std::ranges::sort(finished);
    std::printf("%f %f\n", returned[returned.size() / 2], finished[finished.size() / 2]);
  }
};

/// Prints the microseconds until a launch returns and until it has finished: first for a bare graph
/// of the same kernels, and then for a bound call. `path` must be examples/pull.mlir.
void measureCalls(const std::string &path) {
  constexpr int64_t rows = 100'000, width = 64, count = 8192;
  sluice_context *context = createContext(compileFile(path, {}));
  std::vector<int64_t> ids(count);
  for (int64_t i = 0; i < count; ++i)
    ids[i] = i * i % rows;
  bindCopy(context, 0, std::vector<float>(rows * width, 1), kDLFloat, {rows, width});
  bindCopy(context, 1, ids, kDLInt, {count});

  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  auto call = [&] {
    sluice_results *results = nullptr;
    check(sluice_context_enqueue(context, stream, &results));
    sluice_results_release(results);
  };
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  call();
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiate(&executable, graph));

  Samples bare, bound;
  for (int step = 0; step < 3000; ++step) {
    bare.take(stream, [&] { check(cudaGraphLaunch(executable, stream)); });
    bound.take(stream, call);
  }
  bare.printMedians();
  bound.printMedians();
}

} // namespace

int main(int count, char **words) try {
  std::vector<std::string> arguments(words + 1, words + count);
  bool isStart = arguments.size() == 3 && arguments[0] == "start";
  if (!isStart && (arguments.size() != 2 || arguments[0] != "calls")) {
    std::fputs("usage: sluice-overhead (calls PULL.mlir | start FILE.mlir CACHE)\n", stderr);
    return 2;
  }
  // CUDA's own start is not measured.
  check(cudaSetDevice(0));
  if (isStart)
    measureStart(arguments[1], arguments[2]);
  else
    measureCalls(arguments[1]);
  return 0;
} catch (const std::exception &error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
