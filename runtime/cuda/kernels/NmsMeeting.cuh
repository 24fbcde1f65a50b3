#pragma once

#include "runtime/cuda/kernels/Grid.cuh"
#include "runtime/library/Suppression.h"

namespace sluice::runtime::cuda::nms {

__device__ inline int lane() { return threadIdx.x % warpLanes; }

struct Math {
  __device__ static float min(float left, float right) { return fminf(left, right); }
  __device__ static double min(double left, double right) { return fmin(left, right); }
  __device__ static float max(float left, float right) { return fmaxf(left, right); }
  __device__ static double max(double left, double right) { return fmax(left, right); }
  __device__ static float multiply(float left, float right) { return __fmul_rn(left, right); }
  __device__ static double multiply(double left, double right) { return __dmul_rn(left, right); }
};

template <typename F>
struct alignas(vectorBytes) Candidate {
  Box<F> box;
  int64_t classId;
  F area;
};

/// Compares a box for each lane of a warp with as many rivals, all of one image.
template <typename F>
class Meeting {
public:
  /// The block has a rival for each thread.
  __device__ Meeting(const Suppression<F> &job, int64_t image, Candidate<F> *rivalsOfBlock)
      : job(job), threshold(*job.threshold), boxes(job.boxesPerImage.live()), image(image),
        rivals(rivalsOfBlock + threadIdx.x - lane()) {}

  /// The last box of the image stands in for those past it, which are never kept.
  __device__ Candidate<F> load(int64_t box) const {
    int64_t position = image * boxes + min(box, boxes - 1);
    Box<F> corners = job.boxes[position];
    return {corners, job.classOf(position), Areas<F, Math>{job.margin}.of(corners)};
  }

  __device__ void face(const Candidate<F> &rival) {
    __syncwarp();
    rivals[lane()] = rival;
    __syncwarp();
  }

  /// Those of the `chosen` rivals, which the warp agrees on, that suppress this lane's box.
  __device__ unsigned findThreats(unsigned chosen, const Candidate<F> &own) const {
    constexpr int atOnce = 4;
    Areas<F, Math> areas{job.margin};
    // Rounding keeps order, so the quotient of the others cannot pass the threshold.
    unsigned suspects = 0;
#pragma unroll 2
    for (int first = 0; first < warpLanes; first += atOnce) {
      if ((chosen >> first & ((1 << atOnce) - 1)) == 0)
        continue;
      unsigned found = 0;
#pragma unroll
      for (int i = 0; i < atOnce; ++i) {
        F shared = areas.sharedBy(rivals[first + i].box, own.box);
        F united = rivals[first + i].area + own.area - shared;
        found |= ((united > 0) & (shared < threshold * united)) ? 0 : 1U << i;
      }
      suspects |= found << first;
    }

    unsigned threats = 0;
    for (suspects &= chosen; suspects != 0; suspects &= suspects - 1) {
      int bit = __ffs(suspects) - 1;
      F shared = areas.sharedBy(rivals[bit].box, own.box);
      if (rivals[bit].classId == own.classId &&
          shared / (rivals[bit].area + own.area - shared) > threshold)
        threats |= 1U << bit;
    }
    return threats;
  }

  /// Those of the rivals that come before `box`, where the first of them is `firstRival`.
  __device__ unsigned findEarlierThreats(int64_t box, int64_t firstRival) {
    Candidate<F> own = load(box);
    face(load(firstRival + lane()));
    int ahead = box - firstRival;
    unsigned earlier = ahead >= warpLanes ? allLanes : (1U << max(ahead, 0)) - 1;
    return findThreats(ahead >= 0 ? allLanes : 0, own) & earlier;
  }

private:
  const Suppression<F> &job;
  F threshold;
  int64_t boxes;
  int64_t image;
  Candidate<F> *rivals;
};

} // namespace sluice::runtime::cuda::nms
