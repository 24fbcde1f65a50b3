#include "python/native/Step.h"

#include "python/native/Helpers.h"
#include "python/native/Packing.h"

#include <algorithm>

namespace sluice::python {
namespace {

/// Everything that must outlive the step.
struct Borrowed {
  std::shared_ptr<const Operands> operands;
  std::vector<std::shared_ptr<void>> memory;
};

nb::tuple layoutOf(const Tensor &tensor) {
  return nb::make_tuple(reinterpret_cast<uintptr_t>(tensor.data), tensor.width(),
                        toTuple(tensor.shape, tensor.rank), toTuple(tensor.strides, tensor.rank));
}

class Step {
public:
  Step(const std::shared_ptr<const Operands> &operands, HeldStream given)
      : operands(*operands), loans(operands->size()), borrowed{operands, {}},
        held(std::move(given)), blocks(held.handle == cuda::noStream) {}

  std::shared_ptr<Call> run(nb::handle program, ContextPool &contexts) {
    forEach([](const Operand &operand, Loan &loan) { operand.source.locate(loan); });
    chooseDevice();
    ContextPool::Lease context = contexts.take(device);
    if (device != cpu)
      chooseStream();
    context->raiseEarlierFailure(blocks);

    std::shared_ptr<Call> call;
    try {
      bindAll(*context);
      call =
          std::make_shared<Call>(context->start(program, stream.handle), device, held, isCaptured);
    } catch (...) {
      // States may have been updated before the failure.
      finish();
      settleFailure();
      throw;
    }
    finish();
    if (blocks)
      call->wait();
    else
      leaveRunning(*context, call);
    return call;
  }

private:
  template <typename Function>
  void forEach(const Function &function) {
    for (size_t index = 0; index < operands.size(); ++index)
      try {
        function(operands[index], loans[index]);
      } catch (...) {
        blame(*operands[index].declared);
      }
  }

  void chooseDevice() {
    auto onGpu = std::ranges::find(loans, kDLCUDA,
                                   [](const Loan &loan) { return loan.tensor.device.device_type; });
    if (onGpu != loans.end())
      device = onGpu->tensor.device;
    else if (held.handle != cuda::noStream)
      device = {kDLCUDA, cuda::currentDevice()};
  }

  /// Running where the arguments were produced needs no event.
  void chooseStream() {
    for (const Loan &loan : loans)
      if (held.handle == cuda::noStream && loan.tensor.device == device)
        held.handle = loan.producer;
    held.handle = orLegacy(held.handle);
    stream = {device.device_id, held.handle};
    isCaptured = stream.isCapturing();

    std::vector<cuda::Handle> followed;
    for (const Loan &loan : loans) {
      bool isElsewhere = loan.tensor.device.device_type == kDLCUDA && loan.tensor.device != device;
      if (loan.producer == cuda::noStream || loan.producer == stream.handle || isElsewhere ||
          std::ranges::count(loan.joinsBack ? joinedBack : followed, loan.producer))
        continue;
      followed.push_back(loan.producer);
      // A capture cannot wait for work outside it. Waiting for work within one joins it.
      bool forks = cuda::Stream{stream.device, loan.producer}.isCapturing();
      if (isCaptured && !forks)
        continue;
      stream.follow(loan.producer);
      isCaptured |= forks;
      if (forks || loan.joinsBack)
        joinedBack.push_back(loan.producer);
    }
    blocks &= !isCaptured;
  }

  void bindAll(Context &context) {
    forEach([&](const Operand &operand, Loan &loan) { borrow(operand, loan); });
    if (std::ranges::any_of(loans, [](const Loan &loan) { return !loan.tensor.isPacked(); }))
      requireStatesApart();
    forEach([&](const Operand &operand, Loan &loan) { adapt(operand, loan.tensor, context); });

    constexpr DLTensor absent{nullptr, cpu, 0, {}, nullptr, nullptr, 0};
    sluice_value value{SLUICE_DENSE, absent, absent, absent, 0};
    for (size_t index = 0; index < operands.size(); ++index) {
      const Operand &operand = operands[index];
      partOf(value, operand.part) = loans[index].tensor.packedView();
      if (operand.part != Part::Values)
        continue;
      value.storage = operand.declared->storage;
      value.index_limit = operand.indexLimit;
      context.bind(operand.argument, value);
    }
  }

  void borrow(const Operand &operand, Loan &loan) {
    bool hostReads = loan.tensor.rank == 0 && loan.tensor.device.device_type != kDLCUDA;
    operand.source.borrow(loan, {&held, isCaptured, blocks || hostReads});
    if (loan.owner)
      borrowed.memory.push_back(std::move(loan.owner));
    if (operand.declared->is_state && loan.tensor.isReadOnly)
      refuse("is updated in place, so it must be an array that may be written");
  }

  /// The runtime sees only the packed copies, so it cannot tell.
  void requireStatesApart() {
    forEach([&](const Operand &operand, const Loan &loan) {
      if (!operand.declared->is_state)
        return;
      if (loan.tensor.mayOverlapItself())
        refuse("is updated in place, so its elements must not overlap each other");
      for (size_t other = 0; other < operands.size(); ++other)
        if (&loans[other] != &loan && !(loan.tensor.isPacked() && loans[other].tensor.isPacked()) &&
            nb::cast<bool>(helper("overlap")(layoutOf(loan.tensor), layoutOf(loans[other].tensor))))
          refuse("is updated in place, so it must not overlap argument '" +
                 std::string(operands[other].declared->name) + "'");
    });
  }

  /// Leaves a tensor that is packed, and where the program wants it. The runtime refuses one of the
  /// wrong type.
  void adapt(const Operand &operand, Tensor &tensor, Context &context) {
    const sluice_parameter &declared = *operand.declared;
    DLDataType wanted = operand.part == Part::Values ? declared.dtype : declared.index_dtype;
    bool widens = operand.part != Part::Values && tensor.dtype == int32Type && wanted == int64Type;
    if (!widens && tensor.dtype != wanted)
      return;
    DLDevice home = device != cpu && declared.on_host ? DLDevice{kDLCUDAHost, 0} : device;
    bool isOnHost = tensor.device == cpu || tensor.device.device_type == kDLCUDAHost;
    if (isOnHost && device != cpu && declared.rank == 0 && tensor.rank == 0 && !declared.is_state) {
      hasQueued = true;
      std::shared_ptr cell =
          context.scalars.place(operand.argument, readElement(tensor), home, stream, isCaptured);
      tensor = {.data = cell.get(), .device = home, .dtype = tensor.dtype};
      return borrowed.memory.push_back(std::move(cell));
    }
    // Few libraries say that their memory is pinned.
    if (isOnHost && (home == cpu || (declared.on_host && isPinned(tensor))))
      tensor.device = home;
    if (tensor.device != home)
      refuse("must be " +
             std::string(home.device_type == kDLCUDAHost ? "in pinned host memory"
                                                         : "on " + nameOf(home)) +
             ", as the call runs on " + nameOf(device) + ", got " + nameOf(tensor.device));
    if (!widens && tensor.isPacked())
      return;
    hasQueued = true;
    copies.push_back({PackedCopy(tensor, stream, widens), declared.is_state != 0});
    tensor = copies.back().first.packed();
  }

  static bool isPinned(const Tensor &tensor) {
    return tensor.device != cpu || tensor.count() == 0 || cuda::locate(tensor.data) != cpu;
  }

  void finish() {
    for (auto &[copy, isState] : copies) {
      if (isState)
        copy.writeBack();
      if (copy.source().device.device_type != kDLCUDA)
        borrowed.memory.push_back(copy.memory);
    }
    bool wroteBack = std::ranges::any_of(copies, [](const auto &copy) { return copy.second; });
    copies.clear();
    if (blocks && wroteBack && device != cpu)
      withoutGil([&] { stream.synchronize(); });
    for (cuda::Handle producer : joinedBack)
      cuda::Stream{stream.device, producer}.follow(stream.handle);
  }

  /// Copies and scalars may have been queued for a step that then never started.
  void settleFailure() {
    if (!hasQueued || device == cpu)
      return;
    if (!isCaptured)
      return withoutGil([&] { stream.synchronize(); });
    // Their nodes stay in the caller's graph, and nothing tells when that is gone.
    static auto &stranded = *new std::vector<Borrowed>;
    stranded.push_back(std::move(borrowed));
  }

  void leaveRunning(Context &context, const std::shared_ptr<Call> &call) {
    std::shared_ptr<Update> update;
    for (const Operand &operand : operands)
      if (Array *array = operand.source.array(); array && operand.declared->is_state) {
        if (!update)
          update = std::make_shared<Update>(Update{call});
        array->setUpdate(update);
      }
    if (update && !isCaptured)
      context.watch(update);
    if (!isCaptured)
      context.noteRunning();
    if (isCaptured || !operands.isKeptByCaller || !borrowed.memory.empty())
      context.keep(std::make_shared<Borrowed>(std::move(borrowed)));
  }

  const Operands &operands;
  std::vector<Loan> loans;
  Borrowed borrowed;
  HeldStream held;
  bool blocks;
  bool isCaptured = false;
  bool hasQueued = false;
  DLDevice device = cpu;
  cuda::Stream stream;
  std::vector<cuda::Handle> joinedBack;
  /// Each with whether it is of a state.
  std::vector<std::pair<PackedCopy, bool>> copies;
};

} // namespace

std::shared_ptr<Call> runStep(nb::handle program, ContextPool &contexts,
                              const std::shared_ptr<const Operands> &operands, HeldStream stream) {
  return Step(operands, std::move(stream)).run(program, contexts);
}

} // namespace sluice::python
