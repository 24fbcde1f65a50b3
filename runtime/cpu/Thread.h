#pragma once

#include <memory>
#include <thread>

#include <unistd.h>

namespace sluice::runtime::cpu {

/// A thread that a forked child may join too, though it has none of its parent's threads.
class Thread {
public:
  template <typename Body>
  explicit Thread(Body body) : thread(body) {}

  /// False in a forked child.
  bool exists() const { return getpid() == process; }

  void join() {
    if (exists())
      thread.join();
    else
      // Even detaching it would touch its stack, which may be unmapped here.
      std::construct_at(&thread);
  }

private:
  std::thread thread;
  pid_t process = getpid();
};

} // namespace sluice::runtime::cpu
