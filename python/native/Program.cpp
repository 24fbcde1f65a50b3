#include "python/native/Helpers.h"
#include "python/native/Step.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace sluice::python {
namespace {

using namespace nb::literals;

/// The base class of `sluice.Program`.
class Executable {
public:
  Executable(const nb::bytes &content, bool usesGraphs, std::vector<std::string> callbacks,
             uint64_t adversarySeed)
      : program(load(content), sluice_program_release),
        contexts(program.get(), {usesGraphs, adversarySeed, std::move(callbacks)}) {}

  /// None, one result, or a tuple.
  nb::object run(nb::handle self, const std::shared_ptr<const Operands> &operands,
                 nb::handle stream) {
    std::shared_ptr call = runStep(self, contexts, operands, readStream(stream));
    auto result = [&](size_t index) {
      return Array::ofResult(call, index, *sluice_program_result(program.get(), index));
    };
    size_t count = sluice_program_result_count(program.get());
    if (count < 2)
      return count == 0 ? nb::none() : result(0);
    nb::object tuple = nb::steal(PyTuple_New(static_cast<Py_ssize_t>(count)));
    if (!tuple)
      throw nb::python_error();
    for (size_t index = 0; index < count; ++index)
      PyTuple_SET_ITEM(tuple.ptr(), index, result(index).release().ptr());
    return tuple;
  }

  std::unique_ptr<sluice_program, decltype(&sluice_program_release)> program;
  ContextPool contexts;

private:
  static sluice_program *load(const nb::bytes &content) {
    const char *bytes = content.c_str();
    size_t size = content.size();
    sluice_program *program = nullptr;
    check(withoutGil([&] { return sluice_program_load(bytes, size, &program); }));
    return program;
  }
};

using Self = nb::pointer_and_handle<Executable>;

class BoundCall {
public:
  BoundCall(nb::handle program, const std::shared_ptr<Operands> &operands)
      : program(nb::borrow(program)), operands(operands) {
    operands->isKeptByCaller = true;
  }
  BoundCall(const BoundCall &) = delete;
  BoundCall &operator=(const BoundCall &) = delete;
  ~BoundCall() { executable().contexts.outlast(operands); }

  nb::object run(nb::handle stream) const { return executable().run(program, operands, stream); }

private:
  Executable &executable() const { return *nb::inst_ptr<Executable>(program); }

  nb::object program;
  std::shared_ptr<const Operands> operands;
};

nb::handle streamIn(const nb::kwargs &keywords) {
  static nb::handle name = intern("stream");
  return PyDict_GetItem(keywords.ptr(), name.ptr());
}

nb::list listParameters(const sluice_program *program, decltype(&sluice_program_argument) get) {
  nb::list list;
  for (size_t index = 0; const sluice_parameter *declared = get(program, index); ++index)
    list.append(nb::make_tuple(declared->name, static_cast<int>(declared->storage),
                               helper("dtype_of")(declared->dtype.code, declared->dtype.bits),
                               toTuple(declared->shape, declared->rank), declared->is_state != 0,
                               declared->on_host != 0));
  return list;
}

nb::tuple signatureOf(const Executable &executable) {
  const sluice_program *program = executable.program.get();
  return nb::make_tuple(listParameters(program, sluice_program_argument),
                        listParameters(program, sluice_program_result));
}

} // namespace

void defineProgram(nb::module_ &module) {
  nb::class_<BoundCall>(module, "BoundCall", "A program and its arguments, ready to be called.")
      .def("__call__", &BoundCall::run, "stream"_a.none() = nb::none());

  nb::class_<Executable>(module, "Executable")
      .def(nb::init<const nb::bytes &, bool, std::vector<std::string>, uint64_t>())
      .def("__call__",
           [](Self self, const nb::args &args, const nb::kwargs &keywords) {
             return self.p->run(self.h, readOperands(self.p->program.get(), args, keywords),
                                streamIn(keywords));
           })
      // For a caller whose allocator reuses the arguments' memory only in the order of the stream.
      .def(
          "_call_without_keeping",
          [](Self self, nb::handle stream, const nb::args &args, const nb::kwargs &keywords) {
            std::shared_ptr operands = readOperands(self.p->program.get(), args, keywords);
            operands->isKeptByCaller = true;
            return self.p->run(self.h, operands, stream);
          },
          "stream"_a.none(), "args"_a, "keywords"_a)
      .def(
          "bind",
          [](Self self, const nb::args &args, const nb::kwargs &keywords) {
            if (streamIn(keywords))
              throw nb::type_error("the stream goes to the bound call, not to bind");
            return new BoundCall(self.h, readOperands(self.p->program.get(), args, keywords));
          },
          nb::rv_policy::take_ownership)
      .def("wait", [](Executable &executable) { executable.contexts.wait(); })
      .def("_signature", signatureOf);
}

} // namespace sluice::python
