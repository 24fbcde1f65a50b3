#pragma once

#include "runtime/device/Frame.h"
#include "runtime/device/Timeline.h"

#include <memory>
#include <optional>
#include <span>
#include <string_view>

namespace sluice::runtime {

/// Marks the end of a call. It may outlive its back end, and may be signalled again.
class Fence {
public:
  virtual ~Fence() = default;
  virtual void wait() = 0;
  virtual bool isDone() = 0;

  /// Orders the later work of a caller's stream after the call.
  virtual void lend(void *stream) = 0;

  /// Marks how far each of those streams has come, for `Backend::reclaim`.
  virtual void endLoans() noexcept {}
};

/// Runs one program's stages on one device. A call is `begin`, a `submit` and a `sync` for
/// each stage that it reaches, and then `signal`, `drain` or `abandon`.
class Backend {
public:
  /// Waits for all calls.
  virtual ~Backend() = default;

  virtual int64_t scratchBytes(std::string_view kernel, const ScratchQuery &query) const = 0;

  /// The caller keeps the fence for as long as the back end lives.
  virtual std::unique_ptr<Fence> createFence() = 0;

  /// The id of the CUDA graph capture that a caller's stream is in.
  virtual std::optional<uint64_t> findCapture(void * /*stream*/) { return std::nullopt; }

  /// Orders what follows after all earlier calls, and after the work on the caller's stream.
  virtual void begin(std::optional<void *> callerStream) = 0;

  /// Orders what follows after the streams that the fence was lent to. Returns false if it cannot,
  /// so that the memory behind the fence must not be written again.
  virtual bool reclaim(Fence &) { return true; }

  /// Blocks until the host may touch the call's buffers: all that the call follows is done. It
  /// costs nothing once the host has waited for any part of this call.
  virtual void admitHost() = 0;

  /// Tells of a block that holds buffers of the stage, and nothing that is still needed.
  virtual void discard(std::span<std::byte> /*block*/, size_t /*stage*/, const Frame &) {}

  /// Orders what every stream does from now on after all that was submitted.
  virtual void joinStreams() = 0;

  /// Enqueues a stage's steps, and keeps no reference to the frame.
  virtual void submit(size_t stage, const Frame &frame) = 0;

  /// In place of `submit` and `sync`: runs and times a stage's steps, and waits for all of them.
  virtual void profile(size_t stage, const Frame &frame, Timeline &timeline) = 0;

  /// Blocks until the work ahead of the latest record of each of the stage's `syncs` is done.
  virtual void sync(size_t stage) = 0;

  /// Makes the fence wait for all that was submitted.
  virtual void signal(Fence &fence) = 0;

  /// Blocks until all that was submitted, and all that this call follows, is done.
  virtual void drain() = 0;

  /// Ends a call that has failed, so that no part of it runs later.
  virtual void abandon() { drain(); }
};

} // namespace sluice::runtime
