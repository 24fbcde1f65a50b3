#include "compiler/Stack.h"

#include <future>

#include <pthread.h>

namespace sluice {

void runWithStack(size_t bytes, llvm::function_ref<void()> work) {
  std::packaged_task<void()> task(work);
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
  pthread_join(thread, nullptr);
  outcome.get();
}

} // namespace sluice
