#include "runtime/cuda/Recording.h"

#include "runtime/support/Overloaded.h"

#include <algorithm>
#include <tuple>

namespace sluice::runtime::cuda {
namespace {

constexpr size_t argumentAlignment = 8;

auto fieldsOf(const Geometry &geometry) {
  const auto &[grid, block, sharedBytes, hasClusters] = geometry;
  return std::tuple(grid.x, grid.y, grid.z, block.x, block.y, block.z, sharedBytes, hasClusters);
}

} // namespace

void Recording::clear() {
  order.clear();
  nodes.clear();
  sources.clear();
  argumentBytes.clear();
  argumentStarts.assign(1, 0);
}

void Recording::launch(uint32_t stream, const void *function, Geometry geometry,
                       std::span<const Recorder::Argument> arguments) {
  size_t first = argumentStarts.size() - 1;
  add(Action::Launch, stream, Launch{function, geometry, first, first + arguments.size()});
  for (const Recorder::Argument &argument : arguments) {
    const auto *value = static_cast<const std::byte *>(argument.value);
    argumentBytes.insert(argumentBytes.end(), value, value + argument.bytes);
    // Pointers and counts then lie at their natural alignment.
    argumentBytes.resize((argumentBytes.size() + argumentAlignment - 1) & -argumentAlignment);
    argumentStarts.push_back(argumentBytes.size());
  }
}

Recording::Action Recording::add(Action::Kind kind, uint32_t stream, const Node &node) {
  order.push_back({kind, stream, static_cast<uint32_t>(nodes.size())});
  nodes.push_back(node);
  sources.push_back(currentSource);
  return order.back();
}

Recording::Action Recording::open(Action::Kind kind, uint32_t stream, const void *flag) {
  add(Action::Test, stream, Test{flag, static_cast<uint32_t>(nodes.size() + 1)});
  return add(kind, stream, std::monostate());
}

void Recording::end(Action conditional) {
  bool isLoop = conditional.kind == Action::While;
  if (isLoop)
    add(Action::Test, conditional.stream, test(conditional.index - 1));
  order.push_back(
      {isLoop ? Action::EndWhile : Action::EndIf, conditional.stream, conditional.index});
}

size_t Recording::endOfBody(size_t position) const {
  auto closes = [node = order[position].index](const Action &action) {
    return action.index == node && (action.kind == Action::Else || action.kind == Action::EndIf ||
                                    action.kind == Action::EndWhile);
  };
  return std::find_if(order.begin() + position + 1, order.end(), closes) - order.begin();
}

cudaKernelNodeParams Recording::parameters(size_t index) {
  const auto &launch = std::get<Launch>(nodes[index]);
  argumentPointers.clear();
  for (size_t argument = launch.firstArgument; argument < launch.endArgument; ++argument)
    argumentPointers.push_back(argumentBytes.data() + argumentStarts[argument]);
  return {.func = const_cast<void *>(launch.function),
          .gridDim = launch.geometry.grid,
          .blockDim = launch.geometry.block,
          .sharedMemBytes = launch.geometry.sharedBytes,
          .kernelParams = argumentPointers.data(),
          .extra = nullptr};
}

bool Recording::sameTopology(const Recording &other) const {
  // A patched node silently keeps the clusters of its old kernel.
  auto keepsClusters = [](const Node &left, const Node &right) {
    const auto *ours = std::get_if<Launch>(&left), *theirs = std::get_if<Launch>(&right);
    return !ours || ours->function == theirs->function ||
           (!ours->geometry.hasClusters && !theirs->geometry.hasClusters);
  };
  return order == other.order && std::ranges::equal(nodes, other.nodes, keepsClusters);
}

bool Recording::sameNode(const Recording &other, size_t node) const {
  auto sameLaunch = [&](const Launch &ours) {
    const auto &theirs = std::get<Launch>(other.nodes[node]);
    return ours.function == theirs.function &&
           fieldsOf(ours.geometry) == fieldsOf(theirs.geometry) &&
           std::ranges::equal(bytesOf(ours), other.bytesOf(theirs));
  };
  auto equal = [&]<typename T>(const T &ours) { return ours == std::get<T>(other.nodes[node]); };
  return std::visit(Overloaded{sameLaunch, equal}, nodes[node]);
}

std::span<const std::byte> Recording::bytesOf(const Launch &launch) const {
  return {argumentBytes.data() + argumentStarts[launch.firstArgument],
          argumentBytes.data() + argumentStarts[launch.endArgument]};
}

} // namespace sluice::runtime::cuda
