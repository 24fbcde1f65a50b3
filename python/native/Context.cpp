#include "python/native/Context.h"

#include "python/native/Failure.h"
#include "python/native/Helpers.h"

#include <algorithm>

namespace sluice::python {
namespace {

/// Expires when the thread ends.
const std::shared_ptr<void> &thisThread() {
  thread_local const std::shared_ptr<void> token = std::make_shared<char>();
  return token;
}

/// The runtime lets go of owners on any thread, but dropping one needs the GIL and may run any
/// Python code. So they wait here.
class Released {
public:
  static void add(void *owner) {
    std::scoped_lock lock(instance().mutex);
    instance().owners.emplace_back(static_cast<std::shared_ptr<void> *>(owner));
  }

  static void drop() {
    decltype(owners) dropped;
    std::scoped_lock lock(instance().mutex);
    dropped.swap(instance().owners);
  }

private:
  static Released &instance() {
    static auto &released = *new Released;
    return released;
  }

  std::mutex mutex;
  std::vector<std::unique_ptr<std::shared_ptr<void>>> owners;
};

nb::list describeAll(const DLTensor *tensors, size_t count) {
  nb::list list;
  for (const DLTensor *tensor = tensors; tensor != tensors + count; ++tensor)
    list.append(nb::make_tuple(reinterpret_cast<uintptr_t>(tensor->data) + tensor->byte_offset,
                               toTuple(tensor->shape, tensor->ndim),
                               helper("dtype_of")(tensor->dtype.code, tensor->dtype.bits)));
  return list;
}

} // namespace

Context::Context(const sluice_program *program, DLDevice device, const ContextSettings &settings)
    : device(device), handle(nullptr, sluice_context_release) {
  sluice_context_options options{sizeof options, device, !settings.usesGraphs,
                                 settings.adversarySeed};
  sluice_context *created = nullptr;
  check(withoutGil([&] { return sluice_context_create(program, &options, &created); }));
  handle.reset(created);
  if (device != cpu)
    withoutGil([&] { cuda::loadKernels(device.device_id); });
  for (size_t index = 0; const char *name = sluice_program_callback_name(program, index); ++index)
    if (std::ranges::count(settings.callbacks, name) > 0) {
      callbacks.push_back({this, name});
      check(sluice_context_set_callback(created, name, runCallback, &callbacks.back()));
    }
}

Context::~Context() {
  nb::error_scope savedError;
  try {
    raiseEarlierFailure(/*waits=*/true);
  } catch (const Failure &failure) {
    setError(failure);
    PyErr_WriteUnraisable(nullptr);
  }
  withoutGil([&] { handle.reset(); });
  Released::drop();
}

void Context::bind(size_t index, const sluice_value &value) {
  check(sluice_context_bind(handle.get(), index, &value));
}

sluice_results *Context::start(nb::handle program, cuda::Handle stream) {
  runningProgram = program;
  sluice_results *results = nullptr;
  sluice_status status = withoutGil([&] {
    return device == cpu
               ? sluice_context_run(handle.get(), &results)
               : sluice_context_enqueue(handle.get(), reinterpret_cast<void *>(stream), &results);
  });
  if (callbackFailure)
    std::rethrow_exception(std::exchange(callbackFailure, nullptr));
  check(status);
  return results;
}

int Context::runCallback(void *user, const DLTensor *operands, size_t operandCount,
                         const DLTensor *results, size_t resultCount) {
  auto [context, name] = *static_cast<Callback *>(user);
  PyGILState_STATE gil{};
  parkIfPythonEnds([&] { gil = PyGILState_Ensure(); });
  try {
    nb::list given = describeAll(operands, operandCount),
             wanted = describeAll(results, resultCount);
    nb::object returned;
    parkIfPythonEnds([&] {
      returned = nb::steal(PyObject_CallMethod(context->runningProgram.ptr(), "_run_callback",
                                               "sOO", name, given.ptr(), wanted.ptr()));
    });
    if (!returned)
      throw nb::python_error();
  } catch (...) {
    context->callbackFailure = std::current_exception();
  }
  PyGILState_Release(gil);
  return context->callbackFailure ? 1 : 0;
}

void Context::keep(std::shared_ptr<void> owner) {
  mayBeRunning = true;
  thread = thisThread();
  // After a failure nobody knows when the memory is idle, so it is never freed.
  auto *kept = new std::shared_ptr<void>(std::move(owner));
  check(sluice_context_keep(handle.get(), kept, Released::add));
  Released::drop();
}

void Context::noteRunning() {
  mayBeRunning = true;
  thread = thisThread();
  if (!inherited.empty())
    keep(std::make_shared<decltype(inherited)>(std::exchange(inherited, {})));
}

void Context::watch(const std::shared_ptr<Update> &update) {
  if (updates.size() == updates.capacity())
    std::erase_if(updates, [](const std::weak_ptr<Update> &known) { return known.expired(); });
  updates.push_back(update);
}

void Context::raiseEarlierFailure(bool waits) {
  if (device == cpu)
    return;
  waits = waits && mayBeRunning;
  auto test = [&] { return sluice_context_check(handle.get(), waits); };
  sluice_status status = waits ? withoutGil(test) : test();
  std::string message = status == SLUICE_OK ? "" : sluice_last_error();
  if (waits && status != SLUICE_DEVICE_FAILURE) {
    // This makes the runtime let go of the finished calls' arguments.
    keep(nullptr);
    auto finished = std::exchange(inherited, {});
    for (const std::weak_ptr<Update> &known : std::exchange(updates, {}))
      if (std::shared_ptr update = known.lock())
        update->call.reset();
    mayBeRunning = false;
    thread.reset();
  }
  if (status != SLUICE_OK)
    throw Failure(status, "an earlier call failed: " + message);
}

ContextPool::Lease ContextPool::lease(Context &context) {
  context.isBusy = true;
  if (context.mayBeRunning)
    context.thread = thisThread();
  return Lease(&context);
}

ContextPool::Lease ContextPool::take(DLDevice device) {
  Context *idle = nullptr;
  for (const std::unique_ptr<Context> &context : contexts) {
    if (context->isBusy || context->device != device)
      continue;
    std::shared_ptr thread = context->thread.lock();
    if (thread == thisThread())
      return lease(*context);
    if (!thread && !idle)
      idle = context.get();
  }
  if (idle)
    return lease(*idle);
  // Other threads may add theirs meanwhile.
  auto created = std::make_unique<Context>(program, device, settings);
  return lease(*contexts.emplace_back(std::move(created)));
}

void ContextPool::outlast(const std::shared_ptr<const void> &owner) {
  for (const std::unique_ptr<Context> &context : contexts)
    if (context->mayBeRunning)
      context->inherited.push_back(owner);
}

void ContextPool::wait() {
  // The list may grow during a wait.
  for (size_t index = 0; index < contexts.size(); ++index) {
    Context &context = *contexts[index];
    if (!context.isBusy && (context.thread.expired() || context.thread.lock() == thisThread()))
      lease(context)->raiseEarlierFailure(/*waits=*/true);
  }
}

} // namespace sluice::python
