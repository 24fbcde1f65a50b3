#include "runtime/library/Suppression.h"
#include "runtime/library/SuppressionHead.h"
#include "test/runtime/kernels/KernelTest.h"

namespace sluice::runtime::test {
namespace {

constexpr int64_t noLimit = 1'000'000;

template <typename F>
struct Scene {
  int64_t images;
  int64_t boxes;
  /// Whole numbers, so that areas are exact and many overlaps equal the threshold.
  std::vector<F> corners;
  F threshold = 0.5;
  int64_t limit = noLimit;
  bool isInclusive = false;
  std::vector<uint8_t> validity = {};
  std::vector<int64_t> classes = {};

  bool suppresses(int64_t first, int64_t second) const {
    const F *a = &corners[4 * first], *b = &corners[4 * second];
    auto side = [&](F low, F high) { return high - low + F(isInclusive); };
    F shared = std::max<F>(side(std::max(a[0], b[0]), std::min(a[2], b[2])), 0) *
               std::max<F>(side(std::max(a[1], b[1]), std::min(a[3], b[3])), 0);
    F areas = side(a[0], a[2]) * side(a[1], a[3]) + side(b[0], b[2]) * side(b[1], b[3]);
    return (classes.empty() || classes[first] == classes[second]) &&
           shared / (areas - shared) > threshold;
  }

  std::vector<int64_t> walk(int64_t image) const {
    std::vector<int64_t> kept;
    for (int64_t box = image * boxes; box < (image + 1) * boxes && std::ssize(kept) < limit; ++box)
      if ((validity.empty() || validity[box] != 0) &&
          std::ranges::none_of(kept, [&](int64_t other) { return suppresses(other, box); }))
        kept.push_back(box);
    return kept;
  }
};

class Nms : public KernelTest {
protected:
  template <typename F>
  void check(const Scene<F> &scene) {
    SCOPED_TRACE(testing::Message() << scene.images << " x " << scene.boxes << ", limit "
                                    << scene.limit << ", threshold " << scene.threshold);
    std::vector<int64_t> positions, counts, starts;
    for (int64_t image = 0; image < scene.images; ++image) {
      std::vector<int64_t> kept = scene.walk(image);
      starts.push_back(std::ssize(positions));
      counts.push_back(std::ssize(kept));
      positions.insert(positions.end(), kept.begin(), kept.end());
    }

    Call call = newCall();
    int64_t images = call.widthExtent(scene.images);
    int64_t boxes = scene.images <= 1 ? call.extent(scene.boxes) : call.widthExtent(scene.boxes);
    int64_t limit = call.widthExtent(scene.limit);
    call.optionExtent((scene.validity.empty() ? 0 : nms_option::hasValidity) |
                      (scene.classes.empty() ? 0 : nms_option::hasClasses) |
                      (scene.isInclusive ? nms_option::isInclusive : 0));
    call.read(scene.corners, 4 * images * boxes);
    call.read(scene.validity, std::ssize(scene.validity));
    call.read(scene.classes, std::ssize(scene.classes));
    call.read<F>({scene.threshold}, 1);
    for (int64_t capacity : {mostSurvivors(images, boxes, limit), images, images, int64_t{1}})
      call.write<int64_t>(capacity);
    call.run("nms");
    EXPECT_TRUE(same(call.written<int64_t>(1, scene.images), counts));
    EXPECT_TRUE(same(call.written<int64_t>(2, scene.images), starts));
    ASSERT_EQ(call.writtenCount(3), std::ssize(positions));
    EXPECT_TRUE(same(call.written<int64_t>(0, std::ssize(positions)), positions));
  }

  /// Small boxes on a square field, so that a smaller field has more overlaps.
  template <typename F = float>
  Scene<F> scatter(int64_t images, int64_t boxes, int64_t field) {
    Scene<F> scene{images, boxes, {}};
    for (int64_t box = 0; box < images * boxes; ++box) {
      int64_t x = uniform(0, field), y = uniform(0, field);
      for (int64_t corner : {x, y, x + uniform(4, 12), y + uniform(4, 12)})
        scene.corners.push_back(static_cast<F>(corner));
    }
    return scene;
  }

  /// Boxes 10 wide, each a step to the right of the last.
  static Scene<float> row(int64_t boxes, int64_t step) {
    auto cornerAt = [&](int64_t i) {
      return (i % 2 == 0 ? i / 4 * step : 0) + (i % 4 < 2 ? 0 : 10);
    };
    return {1, boxes, generate<float>(4 * boxes, cornerAt)};
  }
};
SLUICE_IN_EVERY_SETTING(Nms);

TEST_P(Nms, Empty) {
  check(scatter(0, 0, 10));
  check(scatter(0, 200, 10));
  check(scatter(3, 0, 10));
}

TEST_P(Nms, KeepsAllOneOrSomeAroundEachEdge) {
  for (int64_t edge : {2, 32, boxesPerTile, boxesInHead, boxesInHead + boxesPerTile})
    for (int64_t boxes : {edge - 1, edge, edge + 1}) {
      check(row(boxes, 20));
      check(row(boxes, 0));
      check(scatter(2, boxes, 20));
      check(scatter<double>(1, boxes, 20));
    }
}

TEST_P(Nms, ASuppressedBoxSuppressesNothing) {
  // Each box's fate depends on that of the one before, through every word and tile.
  check(row(1000, 3));
}

TEST_P(Nms, StopsAtTheLimit) {
  for (Scene<float> scene : {row(700, 20), scatter(5, 700, 40)})
    for (int64_t limit : {0, 1, 127, 128, 129, 300, 512, 513, 700}) {
      scene.limit = limit;
      check(scene);
    }
}

TEST_P(Nms, TakesAnyThreshold) {
  Scene<float> scene = scatter(2, 300, 25);
  for (float threshold : {-1.F, 0.F, 0.25F, 1.F / 3, 0.7F, 1.F, INFINITY, NAN}) {
    scene.threshold = threshold;
    check(scene);
  }
}

TEST_P(Nms, TakesEachSetOfOptions) {
  for (int64_t options = 0; options < 8; ++options) {
    Scene<float> scene = scatter(3, 400, 25);
    if (options & nms_option::hasValidity)
      scene.validity = generate<uint8_t>(1200, [&](int64_t i) { return i > 550 && uniform(0, 2); });
    if (options & nms_option::hasClasses)
      scene.classes = generate<int64_t>(1200, [&](int64_t) { return uniform(0, 2) << 40; });
    scene.isInclusive = options & nms_option::isInclusive;
    check(scene);
  }
}

TEST_P(Nms, TakesBoxesThatAreEmptyInvertedOrNotFinite) {
  constexpr std::array oddities = {0.F, -0.F, 5.F, -5.F, NAN, INFINITY, -INFINITY};
  Scene<float> scene = scatter(2, 500, 10);
  for (float &corner : scene.corners)
    if (uniform(0, 3) == 0)
      corner = oddities[uniform(0, oddities.size() - 1)];
  check(scene);
}

TEST_P(Nms, ManySmallImages) { check(scatter(3000, 9, 8)); }

TEST_P(Nms, ABatchOfProposals) {
  Scene<float> scene = scatter(16, 6000, 30);
  scene.limit = 300;
  check(scene);
}

TEST_P(Nms, ManyBoxesAndNoLimit) { check(scatter(1, 50'000, 40)); }

} // namespace
} // namespace sluice::runtime::test
