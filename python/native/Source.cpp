#include "python/native/Source.h"

#include "python/native/Buffer.h"
#include "python/native/Failure.h"
#include "python/native/Helpers.h"

#include <unordered_map>

namespace sluice::python {
namespace {

struct Traits {
  bool isOwn = false;
  bool isNumpy = false;
  bool isTorch = false;
  const dlpack::Exchange *exchange = nullptr;
};

Traits traitsOf(nb::handle value) {
  static std::unordered_map<PyObject *, Traits> byType;
  nb::handle type = value.type();
  if (auto known = byType.find(type.ptr()); known != byType.end())
    return known->second;
  bool isTorch = nb::cast<bool>(helper("is_torch")(value));
  // An exchange cannot say that an array is read-only, which a tensor of PyTorch's never is.
  Traits traits{type.is(nb::type<Array>()), type.is(helper("np").attr("ndarray")), isTorch,
                isTorch ? dlpack::findExchange(type) : nullptr};
  // The reference keeps another type from getting this address.
  return byType[type.inc_ref().ptr()] = traits;
}

/// The per-thread handle names another stream in each thread.
bool isSameStream(cuda::Handle first, cuda::Handle second) {
  return first == second && first != cuda::perThreadStream;
}

bool isGradEnabled() {
  static PyObject *function = nullptr;
  if (!function)
    function = nb::getattr(nb::module_::import_("torch"), "is_grad_enabled").release().ptr();
  return nb::handle(function)().is(Py_True);
}

bool hasTangent(nb::handle tensor) {
  static PyObject *module = nullptr;
  if (!module)
    module = nb::module_::import_("torch.autograd.forward_ad").release().ptr();
  static nb::handle level = intern("_current_level");
  return nb::cast<int>(nb::getattr(module, level)) >= 0 &&
         !nb::getattr(module, "unpack_dual")(tensor).attr("tangent").is_none();
}

template <typename Number>
bool write(cuda::Element &element, Number number) {
  std::memcpy(element.data(), &number, sizeof number);
  return true;
}

/// The common cases only.
bool convert(PyObject *value, DLDataType dtype, cuda::Element &element) {
  if (PyFloat_CheckExact(value) && dtype.code == kDLFloat && dtype.bits >= 32) {
    double real = PyFloat_AS_DOUBLE(value);
    return dtype.bits == 64 ? write(element, real) : write(element, static_cast<float>(real));
  }
  int overflow = 0;
  return PyLong_CheckExact(value) && dtype == int64Type &&
         write(element, PyLong_AsLongLongAndOverflow(value, &overflow)) && !overflow;
}

} // namespace

Source::Source(nb::handle value) : object(nb::borrow(value)) {
  Traits traits = traitsOf(value);
  exchange = traits.exchange;
  isTorch = traits.isTorch;
  if (traits.isOwn) {
    kind = Kind::Own;
  } else if (exchange) {
    kind = Kind::Exchange;
  } else if (traits.isNumpy && readBuffer(value, known.tensor)) {
    kind = Kind::Interface;
  } else if (nb::object layout = helper("read_interface")(value); !layout.is_none()) {
    kind = Kind::Interface;
    readInterface(layout);
  } else {
    kind = Kind::Capsule;
    nb::object home = helper("read_dlpack_device")(value);
    known.tensor.device = {static_cast<DLDeviceType>(nb::cast<int>(home[0])),
                           nb::cast<int>(home[1])};
    known.tensor.isReadOnly = nb::cast<bool>(home[2]);
  }
}

bool Source::isDirect(nb::handle value) {
  Traits traits = traitsOf(value);
  if (!traits.exchange)
    return traits.isOwn || traits.isNumpy;
  static nb::handle layout = intern("layout");
  static PyObject *strided = nullptr;
  if (!strided)
    strided = nb::getattr(nb::module_::import_("torch"), "strided").release().ptr();
  return nb::getattr(value, layout).is(strided);
}

Source Source::ofScalar(nb::handle value, DLDataType dtype) {
  Source source;
  if (convert(value.ptr(), dtype, source.number)) {
    source.known.tensor.dtype = dtype;
    source.known.tensor.isReadOnly = true;
    return source;
  }
  Traits traits = traitsOf(value);
  if (traits.isOwn || traits.isNumpy || traits.exchange)
    return Source(value);
  return Source(helper("number_as_array")(value, dtype.code, dtype.bits));
}

void Source::readInterface(nb::handle layout) {
  Tensor &tensor = known.tensor;
  tensor.data = reinterpret_cast<std::byte *>(nb::cast<uintptr_t>(layout.attr("address")));
  tensor.dtype = {nb::cast<uint8_t>(layout.attr("code")), nb::cast<uint8_t>(layout.attr("bits")),
                  1};
  nb::object shape = layout.attr("shape"), strides = layout.attr("strides");
  tensor.setRank(static_cast<int64_t>(nb::len(shape)));
  for (int axis = 0; axis < tensor.rank; ++axis)
    tensor.shape[axis] = nb::cast<int64_t>(shape[axis]);
  tensor.packStrides();
  for (int axis = 0; !strides.is_none() && axis < tensor.rank; ++axis)
    tensor.strides[axis] = nb::cast<int64_t>(strides[axis]);
  tensor.isReadOnly = nb::cast<bool>(layout.attr("is_read_only"));
  tensor.isSwapped = nb::cast<bool>(layout.attr("is_swapped"));
  nb::object finder = layout.attr("find_stream");
  if (finder.is_none())
    return;
  tensor.device =
      tensor.data ? cuda::locate(tensor.data) : DLDevice{kDLCUDA, cuda::currentDevice()};
  known.joinsBack = true;
  findStream = finder;
}

Source &&Source::withFlags(bool mayBeComplex) && {
  if (!isTorch)
    return std::move(*this);
  static nb::handle requiresGrad = intern("requires_grad"), isConj = intern("is_conj"),
                    isNeg = intern("is_neg");
  if (nb::getattr(object, requiresGrad).is(Py_True) && isGradEnabled())
    refuse("requires grad, but a call records no gradient; pass tensor.detach()");
  if (hasTangent(object))
    refuse("has a tangent, but a call computes no derivative; pass tensor.detach()");
  known.tensor.isConjugated = mayBeComplex && object.attr(isConj)().is(Py_True);
  known.tensor.isNegated = object.attr(isNeg)().is(Py_True);
  return std::move(*this);
}

Array *Source::array() const { return kind == Kind::Own ? nb::inst_ptr<Array>(object) : nullptr; }

void Source::locate(Loan &loan) const {
  if (kind == Kind::Exchange) {
    DLTensor lent;
    if (exchange->borrow(object.ptr(), &lent) != 0)
      throw nb::python_error();
    loan.tensor = Tensor::of(lent);
    DLDevice device = loan.tensor.device;
    if (device.device_type != kDLCUDA)
      return;
    void *stream = nullptr;
    if (exchange->currentStream(kDLCUDA, device.device_id, &stream) != 0)
      throw nb::python_error();
    loan.producer = orLegacy(reinterpret_cast<cuda::Handle>(stream));
  } else if (kind == Kind::Own) {
    loan.tensor = array()->atCapacity();
    // A call that takes a captured result joins the capture.
    if (const Call *writer = array()->pendingWriter(); writer && writer->isCapturing())
      loan.producer = writer->stream.handle;
  } else {
    loan = known;
    if (kind == Kind::Number)
      loan.tensor.data = const_cast<std::byte *>(number.data());
    if (findStream)
      loan.producer = nb::cast<cuda::Handle>(findStream());
  }
}

void Source::borrow(Loan &loan, const Reader &reader) const {
  if (kind == Kind::Own) {
    const Call *writer = array()->pendingWriter();
    if (reader.blocks)
      array()->wait();
    else if (writer && reader.stream && !reader.isCaptured &&
             (writer->isCaptured || !isSameStream(writer->stream.handle, reader.stream->handle)))
      array()->lend(*reader.stream);
    loan.tensor = array()->live();
  } else if (kind == Kind::Capsule) {
    nb::object stream = nb::none();
    // No work outside a capture can be waited for within it.
    if (known.tensor.device.device_type == kDLCUDA)
      stream = reader.stream && !reader.isCaptured ? nb::cast(reader.stream->handle) : nb::cast(-1);
    loan.owner = dlpack::take(helper("export")(object, stream), loan.tensor);
    loan.tensor.isReadOnly |= known.tensor.isReadOnly;
  } else if (loan.producer && loan.tensor.device.device_type != kDLCUDA && reader.stream &&
             reader.blocks && !reader.isCaptured) {
    // The host may read pinned memory itself, and follows no stream.
    withoutGil([&] { cuda::Stream{cuda::currentDevice(), loan.producer}.synchronize(); });
  }
  loan.tensor.isConjugated = known.tensor.isConjugated;
  loan.tensor.isNegated = known.tensor.isNegated;
}

} // namespace sluice::python
