#pragma once

#include "runtime/cuda/Recorder.h"
#include "runtime/cuda/Transfers.h"
#include "runtime/cuda/vendor/VendorCall.h"
#include "runtime/loader/Plan.h"

#include <cstdint>
#include <variant>
#include <vector>

#include <driver_types.h>

namespace sluice::runtime::cuda {

/// One stage of one call, as the nodes of a graph and the events that order them.
class Recording {
public:
  struct Action {
    enum Kind : uint8_t {
      // Each of these makes a node.
      Launch,
      /// By a copy engine.
      Copy,
      /// A call of cuBLASLt or cuFFT.
      Vendor,
      /// Records an event for the host. Nothing waits for this node.
      Signal,
      /// Reads a flag for a conditional: just ahead of it, and again at the end of a loop's body.
      Test,
      If,
      While,
      // These name the node of their conditional.
      Else,
      EndIf,
      EndWhile,
      // These name an event of the plan.
      Record,
      Wait,
    };

    Kind kind;
    uint32_t stream;
    /// Of a node, counting from 0, or of an event.
    uint32_t index;

    bool operator==(const Action &) const = default;
  };

  struct Test {
    const void *flag;
    /// A node.
    uint32_t conditional;

    bool operator==(const Test &) const = default;
  };

  /// Keeps the capacity.
  void clear();

  /// The nodes that are added from now on stem from this step.
  void attributeTo(const format::StepT *step) { currentSource = step; }

  void launch(uint32_t stream, const void *function, Geometry geometry,
              std::span<const Recorder::Argument> arguments);
  void copy(uint32_t stream, const Transfer &transfer) { add(Action::Copy, stream, transfer); }
  void call(uint32_t stream, const PlannedCall &call) { add(Action::Vendor, stream, call); }
  void signal(uint32_t stream, cudaEvent_t event) { add(Action::Signal, stream, event); }
  void record(uint32_t stream, uint32_t event) { order.push_back({Action::Record, stream, event}); }
  void wait(uint32_t stream, uint32_t event) { order.push_back({Action::Wait, stream, event}); }

  /// A body is all on its conditional's stream. These return the action that the others continue.
  Action beginIf(uint32_t stream, const void *flag) { return open(Action::If, stream, flag); }
  Action beginWhile(uint32_t stream, const void *flag) { return open(Action::While, stream, flag); }
  void beginElse(Action branch) { order.push_back({Action::Else, branch.stream, branch.index}); }
  void end(Action conditional);

  std::span<const Action> actions() const { return order; }
  size_t nodeCount() const { return nodes.size(); }

  const format::StepT &source(size_t node) const { return *sources[node]; }

  /// The position of the Else or the end that closes the body which opens at this position.
  size_t endOfBody(size_t position) const;

  /// Valid until this is called again, or the recording changes.
  cudaKernelNodeParams parameters(size_t launch);
  const Transfer &transfer(size_t copy) const { return std::get<Transfer>(nodes[copy]); }
  const PlannedCall &vendorCall(size_t node) const { return std::get<PlannedCall>(nodes[node]); }
  cudaEvent_t event(size_t signal) const { return std::get<cudaEvent_t>(nodes[signal]); }
  const Test &test(size_t node) const { return std::get<Test>(nodes[node]); }

  /// Whether the two make graphs with the same nodes and edges, and the same clusters.
  bool sameTopology(const Recording &other) const;

  /// Whether a node does the same in both, which have the same topology.
  bool sameNode(const Recording &other, size_t node) const;

private:
  struct Launch {
    const void *function;
    Geometry geometry;
    /// Its arguments are those between these entries of `argumentStarts`.
    size_t firstArgument;
    size_t endArgument;
  };

  /// A conditional has no parameters of its own.
  using Node = std::variant<std::monostate, Launch, Transfer, PlannedCall, cudaEvent_t, Test>;

  Action add(Action::Kind kind, uint32_t stream, const Node &node);
  Action open(Action::Kind kind, uint32_t stream, const void *flag);
  std::span<const std::byte> bytesOf(const Launch &launch) const;

  std::vector<Action> order;
  std::vector<Node> nodes;
  /// By node.
  std::vector<const format::StepT *> sources;
  const format::StepT *currentSource = nullptr;
  std::vector<std::byte> argumentBytes;
  /// Has one more entry for the end.
  std::vector<size_t> argumentStarts = {0};
  std::vector<void *> argumentPointers;
};

} // namespace sluice::runtime::cuda
