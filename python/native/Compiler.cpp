#include "python/native/Helpers.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <sluice/compiler.h>
#include <sluice/onnx.h>

namespace sluice::python {
namespace {

using namespace nb::literals;

nb::tuple toTuple(const Compilation &compilation) {
  auto toBytes = [](const std::string &bytes) { return nb::bytes(bytes.data(), bytes.size()); };
  return nb::make_tuple(compilation.output ? toBytes(*compilation.output) : nb::object(nb::none()),
                        toBytes(compilation.log));
}

nb::tuple compileWith(CompileCache &cache, const nb::bytes &source, const nb::bytes &name,
                      std::vector<std::string> targets, Output output, bool isEager,
                      std::optional<unsigned> maxHostSyncs, unsigned streams,
                      std::optional<int64_t> memoryLimit) {
  CompileOptions options{.sourceName = {name.c_str(), name.size()},
                         .targets = std::move(targets),
                         .output = output,
                         .sync = isEager ? SyncMode::Eager : SyncMode::Minimal,
                         .maxHostSyncs = maxHostSyncs,
                         .streams = streams,
                         .memoryLimit = memoryLimit};
  std::string_view text(source.c_str(), source.size());
  return toTuple(withoutGil([&] { return cache.compile(text, options); }));
}

nb::tuple importModel(const nb::bytes &model, const nb::bytes &path) {
  std::string_view bytes(model.c_str(), model.size()), name(path.c_str(), path.size());
  return toTuple(withoutGil([&] { return importOnnx(bytes, name); }));
}

} // namespace

void defineCompiler(nb::module_ &module) {
  nb::enum_<Output>(module, "Output")
      .value("program", Output::Program)
      .value("text", Output::TextExplanation)
      .value("json", Output::JsonExplanation)
      .value("html", Output::HtmlExplanation);
  nb::class_<CompileCache>(module, "CompileCache")
      .def("__init__", [](CompileCache *self,
                          const nb::bytes &folder) { new (self) CompileCache(folder.c_str()); })
      .def("compile", compileWith, "source"_a, "name"_a, "targets"_a, "output"_a, "is_eager"_a,
           "max_host_syncs"_a.none(), "streams"_a, "memory_limit"_a.none());
  module.def("import_onnx", importModel);
}

} // namespace sluice::python
