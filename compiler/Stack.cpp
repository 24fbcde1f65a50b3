#include "compiler/Stack.h"

#include <llvm/ADT/ScopeExit.h>

#include <future>

#include <pthread.h>

namespace sluice {
namespace {

thread_local size_t ownStack = 0;

void runOnThread(size_t bytes, llvm::function_ref<void()> work,
                 llvm::function_ref<void()> meanwhile) {
  std::packaged_task<void()> task([&] {
    ownStack = bytes;
    work();
  });
  std::future<void> outcome = task.get_future();
  auto start = [](void *given) -> void * {
    (*static_cast<decltype(task) *>(given))();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, bytes);
  pthread_t thread;
  int error = pthread_create(&thread, &attributes, start, &task);
  pthread_attr_destroy(&attributes);
  if (error != 0)
    throw std::bad_alloc();
  {
    llvm::scope_exit join([&] { pthread_join(thread, nullptr); });
    meanwhile();
  }
  outcome.get();
}

} // namespace

void runWithStack(size_t bytes, llvm::function_ref<void()> work) {
  runOnThread(bytes, work, [] {});
}

void runBeside(llvm::function_ref<void()> work, llvm::function_ref<void()> meanwhile) {
  runOnThread(ownStack, work, meanwhile);
}

} // namespace sluice
