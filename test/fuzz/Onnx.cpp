#include "sluice/onnx.h"
#include "test/fuzz/Fuzzer.h"

int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  sluice::Compilation imported = sluice::importOnnx({data, size}, "model.onnx");
  expect(imported.output.has_value() == imported.log.empty(), "a source or an error");
  return 0;
}
