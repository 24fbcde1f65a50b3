// How Python and other libraries see an Array.

#include "python/native/Failure.h"
#include "python/native/Helpers.h"
#include "python/native/Packing.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>

namespace sluice::python {
namespace {

using namespace nb::literals;
using Pair = std::pair<int, int>;
using Self = nb::pointer_and_handle<Array>;

DLDevice toDevice(Pair device) { return {static_cast<DLDeviceType>(device.first), device.second}; }

bool isOnGpu(const Array &array) { return array.atCapacity().device.device_type == kDLCUDA; }

nb::object dtypeOf(const Tensor &tensor) {
  return helper("dtype_of")(tensor.dtype.code, tensor.dtype.bits * tensor.dtype.lanes);
}

nb::tuple shapeOf(const Tensor &tensor) { return toTuple(tensor.shape, tensor.rank); }

uintptr_t addressOf(const Tensor &tensor) { return reinterpret_cast<uintptr_t>(tensor.data); }

nb::object toNumpy(Self self) {
  if (isOnGpu(*self.p))
    return nb::cast(copyTo(self.h, cpu)).attr("numpy")();
  self.p->wait();
  Tensor tensor = self.p->live();
  return helper("view")(addressOf(tensor), shapeOf(tensor), dtypeOf(tensor), self.h);
}

nb::object asArray(Self self, nb::handle dtype, std::optional<bool> copy) {
  if (isOnGpu(*self.p) && copy == false)
    throw nb::value_error("the array is on a GPU, so NumPy needs a copy");
  if (isOnGpu(*self.p))
    copy.reset();
  return helper("np").attr("array")(toNumpy(self), "dtype"_a = dtype, "copy"_a = copy);
}

nb::object toCapsule(Self self, std::optional<int64_t> stream, std::optional<Pair> maxVersion,
                     std::optional<Pair> device, std::optional<bool> copy) {
  if (stream && (*stream == 0 || *stream < -1))
    throw nb::value_error("stream must be None, -1, 1 (legacy), 2 (per thread) or a handle");
  bool isVersioned = maxVersion && maxVersion->first >= 1;
  DLDevice home = self.p->atCapacity().device, target = device ? toDevice(*device) : home;
  bool moves = target != home && (target != cpu || isOnGpu(*self.p));
  if (moves && copy == false)
    throw nb::buffer_error("the array is on another device, so it needs a copy");
  if (moves || copy == true) {
    Array copied = copyTo(self.h, target);
    return dlpack::give(copied.atCapacity(), nb::cast(Array(copied)), isVersioned, true);
  }

  Tensor tensor = self.p->live();
  tensor.device = target;
  if (!isOnGpu(*self.p)) {
    self.p->wait();
  } else if (stream != -1) {
    cuda::Handle handle = stream.value_or(cuda::legacyStream);
    self.p->lend({handle, helper("find_stream_owner")(handle)});
  }
  return dlpack::give(tensor, self.h, isVersioned, false);
}

/// `torch.from_dlpack`, at a fraction of its cost. `stream` is the handle of the one that takes it.
nb::object toTorch(Self self, cuda::Handle stream) {
  static const dlpack::Exchange *exchange = nullptr;
  if (!exchange)
    exchange = dlpack::findExchange(nb::module_::import_("torch").attr("Tensor"));
  if (!exchange)
    throw nb::import_error("this PyTorch is too old: Sluice needs 2.11 or later");
  Tensor tensor = self.p->live();
  if (isOnGpu(*self.p)) {
    self.p->lend({orLegacy(stream), {}});
  } else {
    self.p->wait();
    tensor.device = cpu;
  }
  return dlpack::giveTo(*exchange, tensor, self.h);
}

nb::object cudaInterface(Array &array) {
  if (!isOnGpu(array))
    throw nb::attribute_error("only an array on a GPU has __cuda_array_interface__");
  Tensor tensor = array.live();
  return helper("cuda_interface")(addressOf(tensor), shapeOf(tensor), dtypeOf(tensor),
                                  array.nameStream());
}

nb::str represent(const Array &array) {
  const Tensor &tensor = array.atCapacity();
  return nb::str("sluice.Array(shape={}, dtype={}, device={!r})")
      .format(array.knownShape(), dtypeOf(tensor), nameOf(tensor.device));
}

} // namespace

void defineArray(nb::module_ &module) {
  nb::class_<Array> type(module, "Array", "A result, or a copy that `to_device` made.");
  type.def_prop_ro("shape", [](const Array &array) { return shapeOf(array.live()); })
      .def_prop_ro("ndim", [](const Array &array) { return array.atCapacity().rank; })
      .def_prop_ro("dtype", [](const Array &array) { return dtypeOf(array.atCapacity()); })
      .def_prop_ro("device", [](const Array &array) { return nameOf(array.atCapacity().device); })
      .def_prop_ro(
          "buffer", [](const Array &array) { return array.buffer(); }, nb::rv_policy::move)
      .def_prop_ro("counts", &Array::deviceCounts)
      .def_prop_ro("__cuda_array_interface__", cudaInterface)
      .def("wait", &Array::wait)
      .def("numpy", toNumpy)
      .def("__array__", asArray, "dtype"_a.none() = nb::none(), "copy"_a = nb::none())
      .def("__dlpack__", toCapsule, nb::kw_only(), "stream"_a = nb::none(),
           "max_version"_a = nb::none(), "dl_device"_a = nb::none(), "copy"_a = nb::none())
      .def("__dlpack_device__",
           [](const Array &array) {
             DLDevice device = array.atCapacity().device;
             return Pair(device.device_type, device.device_id);
           })
      .def("__len__",
           [](const Array &array) {
             if (array.atCapacity().rank == 0)
               throw nb::type_error("an array of rank 0 has no length");
             return array.live().shape[0];
           })
      .def("__repr__", represent);
  for (const char *name : {"item", "__bool__", "__int__", "__index__", "__float__", "__complex__"})
    type.def(name, [name](Self self) { return toNumpy(self).attr(name)(); });
  // Python's own `==` would call a result unequal to every number.
  for (const char *name :
       {"__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__", "__format__"})
    type.def(
        name, [name](Self self, nb::handle other) { return toNumpy(self).attr(name)(other); },
        nb::arg().none());

  module.def("to_torch", toTorch);
  module.def(
      "copy_to", [](nb::handle value, Pair device) { return copyTo(value, toDevice(device)); },
      "value"_a.none(), "device"_a);
}

} // namespace sluice::python
