#include "runtime/cuda/kernels/Sort.cuh"

namespace sluice::runtime::cuda {
namespace {

using tile_sort::TileMerge;

template <typename Key, typename Value>
__global__ void __launch_bounds__(TileMerge::threads, TileMerge::blocksPerMultiprocessor)
    mergeTiles(Sort<Key, Value> sort) {
  constexpr bool hasValues = Sort<Key, Value>::hasValues;
  awaitTurn();
  TileMerge::run(
      sort.keys.input(), 1, sort.job->size,
      [&](int64_t index) { return hasValues ? sort.values.input()[index] : Value{}; },
      [&](int64_t, int64_t place, Key key, Value value) {
        sort.keys.after(1)[place] = key;
        if constexpr (hasValues)
          sort.values.after(1)[place] = value;
      });
}

} // namespace

template <typename Key, typename Value>
void Sort<Key, Value>::recordMerge(Recorder &recorder, const Chip &chip) const {
  recorder.launch(mergeTiles<Key, Value>, TileMerge::geometry(1, capacity, chip), *this);
}

template void Sort<uint32_t>::recordMerge(Recorder &, const Chip &) const;
template void Sort<uint32_t, uint32_t>::recordMerge(Recorder &, const Chip &) const;
template void Sort<uint32_t, uint64_t>::recordMerge(Recorder &, const Chip &) const;
template void Sort<uint64_t>::recordMerge(Recorder &, const Chip &) const;
template void Sort<uint64_t, uint32_t>::recordMerge(Recorder &, const Chip &) const;
template void Sort<uint64_t, uint64_t>::recordMerge(Recorder &, const Chip &) const;

} // namespace sluice::runtime::cuda
