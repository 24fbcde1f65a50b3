#include "runtime/cuda/Dependencies.h"

#include <gtest/gtest.h>

namespace sluice::runtime::cuda {
namespace {

void launch(Recording &recording, uint32_t stream, int64_t wide = 0, unsigned blocks = 1) {
  char narrow = 'x';
  Recorder::Argument arguments[] = {{&narrow, sizeof narrow}, {&wide, sizeof wide}};
  recording.launch(stream, nullptr, {blocks, 256}, arguments);
}

TEST(Recording, CopiesArgumentsAndFindsTheLaunchesThatChanged) {
  Recording before, after;
  for (int index = 0; index < 3; ++index)
    launch(before, 0);
  launch(after, 0);
  launch(after, 0, 42);
  launch(after, 0, 0, 2);

  EXPECT_TRUE(before.sameTopology(after));
  EXPECT_TRUE(before.sameNode(after, 0));
  EXPECT_FALSE(before.sameNode(after, 1));
  EXPECT_FALSE(before.sameNode(after, 2));
  void **arguments = after.parameters(1).kernelParams;
  EXPECT_EQ(*static_cast<char *>(arguments[0]), 'x');
  EXPECT_EQ(*static_cast<int64_t *>(arguments[1]), 42);
  launch(after, 0);
  EXPECT_FALSE(before.sameTopology(after));
}

TEST(Recording, AKernelWithClustersIsNotSwappedForAnother) {
  auto of = [](const char *kernel, unsigned blocks, bool hasClusters) {
    Recording recording;
    recording.launch(0, kernel, {blocks, 256, 0, hasClusters}, {});
    return recording;
  };
  const char *kernels = "ab";
  EXPECT_TRUE(of(kernels, 8, false).sameTopology(of(kernels + 1, 16, false)));
  EXPECT_TRUE(of(kernels, 8, true).sameTopology(of(kernels, 16, true)));
  EXPECT_FALSE(of(kernels, 8, true).sameTopology(of(kernels + 1, 8, false)));
  EXPECT_FALSE(of(kernels, 8, false).sameTopology(of(kernels + 1, 8, true)));
}

TEST(Dependencies, FollowStreamsAndEvents) {
  Recording recording;
  launch(recording, 0);
  recording.record(0, 0);
  launch(recording, 0);
  recording.wait(1, 0);
  launch(recording, 1);
  recording.record(1, 1);
  recording.wait(2, 1);
  recording.record(2, 2);
  recording.wait(0, 2);
  launch(recording, 0);
  launch(recording, 0);
  std::vector<Dependencies> expected = {{{}, {}}, {0, {}}, {{}, {0}}, {1, {2}}, {3, {}}};
  EXPECT_EQ(findDependencies(recording.actions()), expected);
}

TEST(Dependencies, StartAnewInEachBodyAndPassSignalsBy) {
  Recording recording;
  launch(recording, 0);
  recording.signal(0, nullptr);
  Recording::Action loop = recording.beginWhile(0, nullptr);
  Recording::Action branch = recording.beginIf(0, nullptr);
  launch(recording, 0);
  recording.beginElse(branch);
  recording.copy(0, {});
  recording.end(branch);
  recording.end(loop);
  launch(recording, 0);
  std::vector<Dependencies> expected = {{{}, {}}, {0, {}},  {0, {}},  {2, {}}, {{}, {}},
                                        {4, {}},  {{}, {}}, {{}, {}}, {5, {}}, {3, {}}};
  EXPECT_EQ(findDependencies(recording.actions()), expected);
  EXPECT_EQ(recording.test(8).conditional, loop.index);
}

TEST(Dependencies, NameNoLaunchTwiceAndNoneOfAnEarlierStage) {
  Recording recording;
  recording.wait(0, 7);
  launch(recording, 0);
  recording.record(0, 0);
  recording.wait(0, 0);
  launch(recording, 0);
  std::vector<Dependencies> expected = {{{}, {}}, {0, {}}};
  EXPECT_EQ(findDependencies(recording.actions()), expected);
}

} // namespace
} // namespace sluice::runtime::cuda
