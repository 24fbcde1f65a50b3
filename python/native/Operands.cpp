#include "python/native/Operands.h"

#include "python/native/Helpers.h"

namespace sluice::python {
namespace {

[[noreturn]] void refuseCall(const sluice_program *program, const std::string &problem) {
  std::string names;
  for (size_t index = 0; index < sluice_program_argument_count(program); ++index)
    names.append(index > 0 ? ", " : "").append(sluice_program_argument(program, index)->name);
  throw nb::type_error(("the program takes (" + names + "), but " + problem).c_str());
}

void requireKnown(const sluice_program *program, size_t positional, const nb::kwargs &keywords) {
  size_t count = sluice_program_argument_count(program);
  if (positional > count)
    refuseCall(program, "got " + std::to_string(positional) + " arguments");
  for (auto [key, value] : keywords) {
    std::string_view name = nb::borrow<nb::str>(key).c_str();
    if (name == "stream")
      continue;
    size_t index = 0;
    while (index < count && name != sluice_program_argument(program, index)->name)
      ++index;
    if (index < positional || index == count)
      refuseCall(program, "got '" + std::string(name) + (index == count ? "'" : "' twice"));
  }
}

void append(Operands &operands, nb::handle value, const sluice_parameter &declared, size_t index) {
  bool isComplex = declared.dtype.code == kDLComplex;
  if (declared.storage == SLUICE_DENSE) {
    Source source = declared.rank == 0 ? Source::ofScalar(value, declared.dtype) : Source(value);
    return operands.push_back({std::move(source).withFlags(isComplex), &declared, index});
  }
  bool isCsr = declared.storage == SLUICE_CSR;
  nb::object parts = helper(isCsr ? "split_csr" : "split_row_sparse")(value);
  auto limit = nb::cast<int64_t>(parts[3]);
  for (Part part : {Part::Offsets, Part::Indices, Part::Values})
    if (isCsr || part != Part::Offsets)
      operands.push_back({Source(parts[static_cast<int>(part)]).withFlags(isComplex), &declared,
                          index, part, limit});
}

} // namespace

std::shared_ptr<Operands> readOperands(const sluice_program *program, const nb::args &args,
                                       const nb::kwargs &keywords) {
  size_t count = sluice_program_argument_count(program), positional = args.size();
  requireKnown(program, positional, keywords);
  auto operands = std::make_shared<Operands>();
  operands->reserve(count + 2);
  for (size_t index = 0; index < count; ++index) {
    const sluice_parameter &declared = *sluice_program_argument(program, index);
    nb::handle value;
    if (index < positional)
      value = args[index];
    else if (std::string_view(declared.name) != "stream")
      value = PyDict_GetItemString(keywords.ptr(), declared.name);
    if (!value)
      refuseCall(program, "'" + std::string(declared.name) + "' is missing");
    try {
      append(*operands, value, declared, index);
    } catch (...) {
      blame(declared);
    }
  }
  return operands;
}

void blame(const sluice_parameter &declared) {
  std::string prefix = "argument '" + std::string(declared.name) + "': ";
  try {
    throw;
  } catch (const Failure &failure) {
    if (failure.status != SLUICE_INVALID_ARGUMENT)
      throw;
    refuse(prefix + failure.what());
  } catch (const nb::cast_error &) {
    refuse(prefix + "its address and its sizes must be integers of 64 bits");
  } catch (const nb::python_error &error) {
    if (!error.matches(helper("REFUSALS")))
      throw;
    // PyTorch appends its C++ stack.
    std::string message = nb::str(error.value()).c_str();
    refuse(prefix + message.substr(0, message.find('\n')));
  }
}

HeldStream readStream(nb::handle stream) {
  if (!stream || stream.is_none())
    return {};
  static nb::handle torchName = intern("cuda_stream");
  bool isHandle = PyLong_CheckExact(stream.ptr());
  nb::object number = isHandle ? nb::borrow(stream) : nb::getattr(stream, torchName, nb::none());
  if (number.is_none())
    number = helper("stream_handle")(stream);
  cuda::Handle handle = 0;
  if (!nb::try_cast(number, handle))
    refuse("a stream's handle must be an address, got " + std::string(nb::repr(number).c_str()));
  return {orLegacy(handle), isHandle ? nb::object() : nb::borrow(stream)};
}

} // namespace sluice::python
