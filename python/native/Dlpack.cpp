#include "python/native/Dlpack.h"

#include "python/native/Failure.h"

namespace sluice::python::dlpack {
namespace {

constexpr Version ourVersion{1, 0};
constexpr uint64_t readOnlyFlag = 1, copyFlag = 2;

struct Versioned {
  Version version;
  void *context;
  void (*deleter)(Versioned *);
  uint64_t flags;
  DLTensor tensor;
};

template <typename Managed>
constexpr bool hasVersion = std::is_same_v<Managed, Versioned>;
template <typename Managed>
constexpr const char *freshName = hasVersion<Managed> ? "dltensor_versioned" : "dltensor";
template <typename Managed>
constexpr const char *usedName = hasVersion<Managed> ? "used_dltensor_versioned" : "used_dltensor";

template <typename Managed>
std::shared_ptr<Managed> consume(nb::handle capsule) {
  if (!PyCapsule_IsValid(capsule.ptr(), freshName<Managed>))
    return nullptr;
  auto *managed = static_cast<Managed *>(PyCapsule_GetPointer(capsule.ptr(), freshName<Managed>));
  PyCapsule_SetName(capsule.ptr(), usedName<Managed>);
  return {managed, [](Managed *managed) {
            if (managed->deleter)
              managed->deleter(managed);
          }};
}

template <typename Managed>
struct Export : Managed {
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): `give` fills in the tensor.
  Export(const Tensor &source, nb::handle owner) : Managed{}, layout(source), owner(owner) {
    owner.inc_ref();
    for (int64_t &stride : layout.strides)
      stride /= layout.width();
    this->deleter = [](Managed *managed) {
      std::unique_ptr<Export> self(static_cast<Export *>(managed));
      // A consumer may let go on any thread, and after Python has ended.
      if (!Py_IsInitialized())
        return;
      if (nb::gil_scoped_acquire gil{})
        self->owner.dec_ref();
    };
  }

  DLTensor describe() {
    DLTensor view = layout.packedView();
    view.strides = layout.strides;
    return view;
  }

  static nb::object wrap(std::unique_ptr<Export> self) {
    auto dropUnused = [](PyObject *capsule) { consume<Managed>(capsule); };
    Managed *managed = self.release();
    if (PyObject *capsule = PyCapsule_New(managed, freshName<Managed>, dropUnused))
      return nb::steal(capsule);
    managed->deleter(managed);
    throw nb::python_error();
  }

  /// Its strides count elements.
  Tensor layout;
  nb::handle owner;
};

std::unique_ptr<Export<Versioned>> exportVersioned(const Tensor &tensor, nb::handle owner,
                                                   uint64_t flags) {
  auto managed = std::make_unique<Export<Versioned>>(tensor, owner);
  managed->version = ourVersion;
  managed->flags = flags;
  managed->tensor = managed->describe();
  return managed;
}

} // namespace

const Exchange *findExchange(nb::handle type) {
  constexpr const char *name = "dlpack_exchange_api";
  nb::object capsule = nb::getattr(type, "__dlpack_c_exchange_api__", nb::none());
  if (!PyCapsule_IsValid(capsule.ptr(), name))
    return nullptr;
  const auto *exchange = static_cast<const Exchange *>(PyCapsule_GetPointer(capsule.ptr(), name));
  while (exchange && exchange->version.major != ourVersion.major)
    exchange = exchange->olderVersion;
  return exchange && exchange->borrow ? exchange : nullptr;
}

std::shared_ptr<void> take(nb::handle capsule, Tensor &tensor) {
  if (std::shared_ptr managed = consume<Versioned>(capsule)) {
    if (managed->version.major != ourVersion.major)
      refuse("must speak DLPack 1, got version " + std::to_string(managed->version.major));
    tensor = Tensor::of(managed->tensor);
    // An update of a copy would be lost.
    tensor.isReadOnly = managed->flags & (readOnlyFlag | copyFlag);
    return managed;
  }
  std::shared_ptr managed = consume<DLManagedTensor>(capsule);
  if (!managed)
    refuse("its __dlpack__ must return a DLPack capsule that nobody has used");
  tensor = Tensor::of(managed->dl_tensor);
  return managed;
}

nb::object give(const Tensor &tensor, nb::handle owner, bool isVersioned, bool isCopy) {
  if (!isVersioned) {
    auto managed = std::make_unique<Export<DLManagedTensor>>(tensor, owner);
    managed->dl_tensor = managed->describe();
    return Export<DLManagedTensor>::wrap(std::move(managed));
  }
  return Export<Versioned>::wrap(exportVersioned(tensor, owner, isCopy ? copyFlag : 0));
}

nb::object giveTo(const Exchange &exchange, const Tensor &tensor, nb::handle owner) {
  Versioned *managed = exportVersioned(tensor, owner, 0).release();
  void *object = nullptr;
  if (exchange.adopt(managed, &object) != 0)
    throw nb::python_error();
  return nb::steal(static_cast<PyObject *>(object));
}

} // namespace sluice::python::dlpack
