#include "compiler/codegen/GpuTiles.h"

#include "compiler/codegen/Accesses.h"
#include "compiler/codegen/Lanes.h"

#include <mlir/Dialect/Math/IR/Math.h>

using namespace mlir;

namespace sluice::codegen {
namespace {

constexpr int64_t sharedBytes = 32 << 10;
constexpr unsigned threadBits = 8, leastTileBits = 10, mostTileBits = 12;
static_assert(1 << threadBits == format::blockThreads);
/// How many elements a thread has in flight, when it fills a tile and when it empties it.
constexpr unsigned fillTurns = 8, emptyTurns = 4;
/// The most spare elements in a tile, which spread its lines over the banks.
constexpr int64_t maxPadding = 128;
/// A known axis that is shorter is walked well enough through the cache.
constexpr int64_t shortestAxis = 8;

int64_t bytesLoadedBy(stream::LoadOp load) { return bytesOf(load.getBuffer()); }

} // namespace

/// A tile has two sides, each a power of two: along the nest's last axis, and along the source's.
/// Where one is short, the other makes up for it.
class TileEmitter {
public:
  TileEmitter(const Tiles &tiles, GpuThread &thread)
      : tiles(tiles), point(tiles.point), thread(thread), builder(thread.builder) {
    for (Value size : point.getShape())
      shape.push_back(thread.scalars.lookup(size));
    axes = {shape.size() - 1, tiles.sourceAxis};
    Value most = thread.max(thread.sub(word(tiles.tileBits), bitsOf(Source)), tiles.tileBits / 2);
    bits[Last] = thread.min(bitsOf(Last), most);
    bits[Source] = thread.sub(word(tiles.tileBits), bits[Last]);

    int64_t perBank = std::max<int64_t>(4 / bytesLoadedBy(tiles.loads.front()), 1);
    for (auto [side, other] : {std::pair(Last, Source), std::pair(Source, Last)}) {
      Value padding = thread.max(shiftDown(word(format::warpThreads), bits[side]), 1);
      Value line = thread.add(shiftUp(word(1), bits[other]),
                              thread.mul(padding, std::min<int64_t>(perBank, 2)));
      Value isShort = thread.below(bits[side], thread.add(bits[other], side == Last ? 1 : 0));
      strides[side] = thread.select(isShort, line, 1);
    }
    for (stream::LoadOp load : tiles.loads)
      shared.push_back(thread.allocateShared(bytesLoadedBy(load) * (tileSize() + maxPadding)));
  }

  /// Whether the two axes together are too short to fill much of a tile.
  Value isWasteful() {
    return thread.below(thread.mul(shape[axes[Last]], shape[axes[Source]]), tileSize() / 4);
  }

  void emit() {
    Values counts = shape;
    for (Side side : {Last, Source})
      counts[axes[side]] =
          thread.add(shiftDown(thread.sub(shape[axes[side]], 1), thread.widen(bits[side])), 1);
    Value count = thread.number(1);
    for (Value factor : counts)
      count = thread.mul(count, factor);
    thread.repeat(thread.block, count, thread.blocks, [&](Value tile) {
      corner = pointAt(builder, tile, counts);
      for (Side side : {Last, Source})
        corner[axes[side]] = shiftUp(corner[axes[side]], thread.widen(bits[side]));
      walk(Source, fillTurns, [&](const Walk &walk, ValueRange turns) { fill(walk, turns); });
      walk(Last, emptyTurns, [&](const Walk &walk, ValueRange turns) { empty(walk, turns); });
    });
  }

private:
  enum Side : unsigned { Last, Source };

  /// A thread's elements of a tile lie evenly along a line, so every offset changes by a fixed
  /// step. These are the points and the slots of its first two.
  struct Walk {
    std::array<Values, 2> points;
    std::array<Value, 2> slots;
  };

  int64_t tileSize() const { return int64_t{1} << tiles.tileBits; }
  Value word(int64_t number) { return arith::ConstantIntOp::create(builder, number, 32); }
  Value shiftUp(Value value, Value by) { return thread.apply<arith::ShLIOp>(value, by); }
  Value shiftDown(Value value, Value by) { return thread.apply<arith::ShRSIOp>(value, by); }

  /// Of the least power of two that covers the axis, or a whole tile.
  Value bitsOf(Side side) {
    Value size = thread.narrow(thread.max(thread.min(shape[axes[side]], tileSize()), 1));
    return thread.sub(word(32),
                      Value(math::CountLeadingZerosOp::create(builder, thread.sub(size, 1))));
  }

  Value interpolate(Value first, Value second, Value turn) {
    return thread.add(first, thread.mul(thread.sub(second, first),
                                        first.getType().isIndex() ? thread.widen(turn) : turn));
  }

  /// Neighbouring threads lie along the side `fast`, and each walks along the other, unless that is
  /// too short. A thread whose turns do not fill a batch repeats its last one.
  void walk(Side fast, unsigned batch, function_ref<void(const Walk &, ValueRange turns)> use) {
    Side slow = fast == Last ? Source : Last;
    Value walksSlow = thread.below(bits[fast], threadBits + 1);
    Value fastBits = thread.select(walksSlow, bits[fast], thread.sub(word(threadBits), bits[slow]));
    Value slowBits = thread.sub(word(threadBits), fastBits);
    std::array<Value, 2> start, step, left;
    start[slow] = shiftDown(thread.narrow(thread.x), fastBits);
    start[fast] = thread.sub(thread.narrow(thread.x), shiftUp(start[slow], fastBits));
    step[slow] = thread.select(walksSlow, shiftUp(word(1), slowBits), 0);
    step[fast] = thread.select(walksSlow, word(0), shiftUp(word(1), fastBits));

    Walk walk{{corner, corner}, {word(0), word(0)}};
    for (Side side : {Last, Source}) {
      Value rest = thread.min(thread.sub(shape[axes[side]], corner[axes[side]]), tileSize());
      left[side] = thread.sub(thread.narrow(rest), thread.add(start[side], 1));
      for (size_t turn : {0, 1}) {
        Value within = turn == 0 ? start[side] : thread.add(start[side], step[side]);
        walk.points[turn][axes[side]] = thread.add(corner[axes[side]], thread.widen(within));
        walk.slots[turn] = thread.add(walk.slots[turn], thread.mul(within, strides[side]));
      }
    }
    Value last = thread.min(
        thread.select(walksSlow, shiftDown(left[slow], slowBits), shiftDown(left[fast], fastBits)),
        tiles.elementsPerThread() - 1);
    Value isInside = thread.below(word(-1), thread.min(left[Last], left[Source]));
    batch = std::min(batch, tiles.elementsPerThread());
    // An empty loop would be no guard, since loads are hoisted out of loops.
    thread.onlyIf(isInside, [&] {
      thread.repeat(word(0), thread.add(last, 1), word(batch), [&](Value first) {
        Values turns;
        for (unsigned turn = 0; turn < batch; ++turn)
          turns.push_back(thread.min(thread.add(first, turn), last));
        use(walk, turns);
      });
    });
    thread.barrier();
  }

  Value slotAddress(const Walk &walk, Value turn, size_t load) {
    return addressOf(builder, shared[load], interpolate(walk.slots[0], walk.slots[1], turn),
                     bytesLoadedBy(tiles.loads[load]));
  }

  void fill(const Walk &walk, ValueRange turns) {
    for (size_t index = 0; index < shared.size(); ++index) {
      stream::LoadOp load = tiles.loads[index];
      Values offsets, loaded;
      for (const Values &indices : walk.points) {
        IRMapping mapping = thread.scalars;
        mapping.map(point.getIndices(), indices);
        offsets.push_back(builder.clone(*load.getOffset().getDefiningOp(), mapping)->getResult(0));
      }
      for (Value turn : turns)
        loaded.push_back(stream::LoadOp::create(builder, load.getType(),
                                                thread.scalars.lookup(load.getBuffer()),
                                                interpolate(offsets[0], offsets[1], turn)));
      for (auto [turn, value] : llvm::zip_equal(turns, loaded))
        storeTo(builder, slotAddress(walk, turn, index), value);
    }
  }

  void empty(const Walk &walk, ValueRange turns) {
    Divisibility unused(1, /*mayAssume=*/false);
    SmallVector<Lanes, 0> bodies;
    Value first = offsetOf(builder, walk.points[0], shape);
    Value second = offsetOf(builder, walk.points[1], shape);
    for (Value turn : turns) {
      IRMapping &mapping = bodies
                               .emplace_back(builder, thread.scalars, point.getOffset(),
                                             interpolate(first, second, turn), 1, Value(), unused)
                               .mapping();
      for (auto [index, from, to] :
           llvm::zip_equal(point.getIndices(), walk.points[0], walk.points[1]))
        mapping.map(index, interpolate(from, to, turn));
      for (auto [index, load] : llvm::enumerate(tiles.loads)) {
        Value result = load->getResult(0);
        mapping.map(result, loadFrom(builder, slotAddress(walk, turn, index), result.getType()));
      }
    }
    emitTogether(*thread.nest.getBody(), bodies);
  }

  const Tiles &tiles;
  stream::CoordinatesOp point;
  GpuThread &thread;
  Emitter &builder;
  Values shape, shared;
  /// By side. The strides are those in shared memory.
  std::array<size_t, 2> axes;
  std::array<Value, 2> bits, strides;
  /// The first point of the current tile.
  Values corner;
};

std::optional<Tiles> Tiles::find(const KernelSource &kernel) {
  Tiles tiles;
  tiles.point = kernel.point();
  if (!tiles.point)
    return std::nullopt;
  Values own = tiles.point.getIndices();
  auto isLong = [&](size_t axis) {
    return getConstantIntValue(tiles.point.getShape()[axis]).value_or(shortestAxis) >= shortestAxis;
  };
  int64_t bytes = 0;
  for (auto load : kernel.nest().getOps<stream::LoadOp>()) {
    Values from = Address::of(load.getOffset()).point;
    if (from.size() < 2 || !llvm::is_contained(ArrayRef(from).drop_back(), own.back()) ||
        !llvm::all_of(from, [&](Value index) { return llvm::is_contained(own, index); }))
      continue;
    size_t axis = llvm::find(own, from.back()) - own.begin();
    if (from.back() == own.back() || !isLong(axis) || !isLong(own.size() - 1) ||
        (!tiles.loads.empty() && axis != tiles.sourceAxis) ||
        (bytes + bytesLoadedBy(load)) << leastTileBits > sharedBytes)
      continue;
    tiles.sourceAxis = axis;
    tiles.loads.push_back(load);
    bytes += bytesLoadedBy(load);
  }
  if (tiles.loads.empty())
    return std::nullopt;
  tiles.tileBits = std::min(llvm::Log2_64(sharedBytes / bytes), mostTileBits);
  return tiles;
}

void Tiles::emit(GpuThread &thread, function_ref<void()> emitPlainly) const {
  TileEmitter emitter(*this, thread);
  auto branch = scf::IfOp::create(thread.builder, emitter.isWasteful(), /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(thread.builder);
  thread.builder.setInsertionPointToStart(branch.thenBlock());
  emitPlainly();
  thread.builder.setInsertionPointToStart(branch.elseBlock());
  emitter.emit();
}

} // namespace sluice::codegen
