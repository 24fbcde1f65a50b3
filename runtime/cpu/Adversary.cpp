#include "runtime/cpu/Adversary.h"

#include <algorithm>

namespace sluice::runtime::cpu {
namespace {

constexpr uint64_t strategyCount = 4;

} // namespace

Adversary::Adversary(size_t streamCount, size_t victimCount, uint64_t seed,
                     std::shared_ptr<Workers> workers)
    : workers(std::move(workers)), lanes(streamCount),
      strategy(static_cast<Strategy>(seed % strategyCount)),
      victim(&lanes[seed / strategyCount % victimCount]), random(seed) {}

void Adversary::push(size_t stream, const TaskList &tasks) {
  std::scoped_lock lock(mutex);
  Lane &lane = lanes[stream];
  lane.stamps.resize(lane.tasks.size() + tasks.size(), ++pushes);
  lane.tasks.append(tasks);
  if (lane.tasks.size() > backlogLimit)
    runUntil(std::array{Mark{lane.finished, lane.retired + lane.tasks.size()}});
}

Mark Adversary::tail(size_t stream) const {
  std::scoped_lock lock(mutex);
  const Lane &lane = lanes[stream];
  return {lane.finished, lane.retired + lane.tasks.size()};
}

void Adversary::await(std::span<const Mark> marks) {
  std::scoped_lock lock(mutex);
  runUntil(marks);
}

void Adversary::runUntil(std::span<const Mark> marks) {
  findNeeded(marks);
  while (Lane *lane = choose())
    runNext(*lane);
}

void Adversary::findNeeded(std::span<const Mark> marks) {
  auto require = [&](const Mark &mark) {
    if (mark.reached())
      return;
    Lane &lane = *std::ranges::find(lanes, mark.finishedTasks, &Lane::finished);
    lane.needed = std::max(lane.needed, mark.tasks);
  };
  for (Lane &lane : lanes)
    lane.needed = lane.searched = lane.finished->value();
  std::ranges::for_each(marks, require);

  auto hasUnsearched = [](const Lane &lane) { return lane.searched < lane.needed; };
  while (std::ranges::any_of(lanes, hasUnsearched))
    for (Lane &lane : lanes)
      for (; hasUnsearched(lane); ++lane.searched)
        if (const auto *awaited = std::get_if<Mark>(&lane.tasks[lane.searched - lane.retired]))
          require(*awaited);
}

bool Adversary::Lane::canRun() {
  if (next == tasks.size())
    return false;
  const auto *awaited = std::get_if<Mark>(&tasks[next]);
  return !awaited || awaited->reached();
}

Adversary::Lane *Adversary::choose() {
  if (std::ranges::none_of(lanes, &Lane::isNeeded))
    return nullptr;
  Lane *chosen = nullptr;
  uint64_t highest = 0;
  for (Lane &lane : lanes) {
    if (!lane.canRun())
      continue;
    // A wait that is over must not hide the task behind it from the choice.
    if (std::holds_alternative<Mark>(lane.tasks[lane.next]))
      return &lane;
    if (uint64_t rank = priority(lane); !chosen || rank > highest) {
      chosen = &lane;
      highest = rank;
    }
  }
  return chosen;
}

uint64_t Adversary::priority(const Lane &lane) {
  if (strategy == Strategy::Random)
    return random();
  // A needed task can always run, since a mark names only tasks that were pushed before it.
  bool heldBack = (strategy == Strategy::Laziest && !lane.isNeeded()) ||
                  (strategy == Strategy::Starve && &lane == victim);
  return heldBack ? 0 : lane.stamps[lane.next];
}

void Adversary::runNext(Lane &lane) {
  // Library kernels trust their counts, but after a missing wait a count may be any stale data.
  lane.next =
      lane.tasks.hasWildCount(lane.next) ? lane.next + 1 : lane.tasks.run(lane.next, *workers);
  uint64_t reached = lane.retired + lane.next;
  if (reached > lane.finished->value())
    lane.finished->increment(reached - lane.finished->value());
  if (lane.next == lane.tasks.size()) {
    lane.retired = reached;
    lane.next = 0;
    lane.tasks.clear();
    lane.stamps.clear();
  }
}

} // namespace sluice::runtime::cpu
