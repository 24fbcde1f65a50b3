#include "runtime/cpu/kernels/Library.h"
#include "runtime/cpu/kernels/Split.h"
#include "runtime/cpu/kernels/Vectors.h"
#include "runtime/library/ScratchCarver.h"
#include "runtime/library/Suppression.h"
#include "runtime/library/TypeDispatch.h"

namespace sluice::runtime::cpu {
namespace {

struct Math {
  static constexpr auto min(auto left, auto right) { return right < left ? right : left; }
  static constexpr auto max(auto left, auto right) { return left < right ? right : left; }
  static constexpr auto multiply(auto left, auto right) { return left * right; }
};

/// Consecutive candidates, a field at a time, so that one box meets them all in a vector loop.
template <typename F>
class Tile {
public:
  Tile(const Suppression<F> &job, Interval positions)
      : job(job), areas{job.margin}, size(positions.size()) {
    for (int64_t i = 0; i < size; ++i) {
      const Box<F> &box = job.boxes[positions.begin + i];
      left[i] = box.left;
      top[i] = box.top;
      right[i] = box.right;
      bottom[i] = box.bottom;
      area[i] = areas.of(box);
      classId[i] = job.classOf(positions.begin + i);
      isOut[i] = !job.isValid(positions.begin + i);
    }
  }

  bool survives(int64_t candidate) const { return isOut[candidate] == 0; }

  /// Lets the box at a position of the input suppress the candidates from `first` on.
  void suppressBy(int64_t position, int64_t first) {
    Box<F> kept = job.boxes[position];
    F keptArea = areas.of(kept), threshold = *job.threshold;
    int64_t keptClass = job.classOf(position);
    vectorized([=, this, areas = areas, size = size] {
      for (int64_t i = first; i < size; ++i) {
        F shared = areas.sharedBy(kept, {left[i], top[i], right[i], bottom[i]});
        int32_t isClose = shared / (keptArea + area[i] - shared) > threshold;
        isOut[i] |= isClose & int32_t{classId[i] == keptClass};
      }
    });
  }

private:
  const Suppression<F> &job;
  Areas<F, Math> areas;
  int64_t size;
  std::array<F, boxesPerTile> left{}, top{}, right{}, bottom{}, area{};
  std::array<int64_t, boxesPerTile> classId{};
  std::array<int32_t, boxesPerTile> isOut{};
};

/// Returns how many it kept.
template <typename F>
int64_t suppressImage(const Suppression<F> &job, int64_t image, int64_t *survivors) {
  int64_t boxes = job.boxesPerImage.live(), end = (image + 1) * boxes;
  int64_t limit = job.limit(), kept = 0;
  for (int64_t first = image * boxes; first < end && kept < limit; first += boxesPerTile) {
    Interval positions{first, std::min(first + boxesPerTile, end)};
    Tile<F> tile(job, positions);
    for (int64_t rank = 0; rank < kept; ++rank)
      tile.suppressBy(survivors[rank], 0);
    for (int64_t i = 0; i < positions.size() && kept < limit; ++i) {
      if (!tile.survives(i))
        continue;
      survivors[kept++] = first + i;
      tile.suppressBy(first + i, i + 1);
    }
  }
  return kept;
}

template <typename F>
void suppress(const Operands &operands, Workers &workers) {
  Suppression<F> job(operands);
  auto *survivors = static_cast<int64_t *>(operands.scratch);
  int64_t images = job.images.live(), limit = job.limit();
  int64_t imageCost = job.boxesPerImage.live() * std::min<int64_t>(limit, boxesPerTile);
  Split(workers, images, imageCost).forEach([&](int64_t, Interval share) {
    for (int64_t image = share.begin; image < share.end; ++image)
      job.counts[image] = suppressImage(job, image, survivors + image * limit);
  });

  int64_t total = 0;
  for (int64_t image = 0; image < images; ++image) {
    std::copy_n(survivors + image * limit, job.counts[image], job.positions + total);
    job.starts[image] = total;
    total += job.counts[image];
  }
  *job.total = total;
}

int64_t scratchBytes(const ScratchQuery &query) {
  ScratchCarver carver;
  carver.take<int64_t>(
      mostSurvivors(query.capacities[0], query.capacities[1], query.capacities[2]));
  return carver.bytes();
}

void run(const Operands &operands, Workers &workers) {
  withFloatType(operands.reads[0].type, [&]<typename F>(F) { suppress<F>(operands, workers); });
}

const Registered<LibraryKernel> kernel({"nms", scratchBytes, run});

} // namespace
} // namespace sluice::runtime::cpu
