#include "dialects/graph/ops/Sorting.h"
#include "passes/idioms/Matching.h"
#include "passes/idioms/Rewrites.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Tensor/IR/Tensor.h>

using namespace mlir;

namespace sluice::idioms {
namespace {

using graph::NmsOp;

bool isOfOneImage(NmsOp op) {
  return typeOf(op.getBoxes()).getRank() == 2 && op.getCounts().use_empty();
}

/// `k`, if the size is `min(len(vector), k)` for a constant that is not negative.
std::optional<int64_t> findCutoff(Value size, Value vector) {
  auto least = size.getDefiningOp<arith::MinSIOp>();
  for (unsigned side = 0; least && side < 2; ++side) {
    auto dim = least->getOperand(side).getDefiningOp<tensor::DimOp>();
    int64_t number = getConstantIntValue(least->getOperand(1 - side)).value_or(-1);
    if (dim && dim.getSource() == vector && number >= 0)
      return number;
  }
  return std::nullopt;
}

/// The vector of i1 whose true positions these are, or null.
Value maskBehind(Value positions) {
  auto nonzero = withoutReshapes(positions).getDefiningOp<graph::NonzeroOp>();
  if (!nonzero || typeOf(positions).getRank() != 1)
    return {};
  RankedTensorType type = nonzero.getInput().getType();
  return type.getRank() == 1 && type.getElementType().isInteger(1) ? nonzero.getInput() : Value();
}

/// `source[mask]`, for a mask that is a vector.
struct Selection {
  Value source, mask;
};

Selection asSelection(Value rows) {
  Selection found;
  if (auto take = rows.getDefiningOp<graph::TakeOp>(); take && take.getSourceAxis() == 0)
    found = {take.getSource(), maskBehind(take.getIndices())};
  else if (auto masked = rows.getDefiningOp<graph::BooleanMaskOp>())
    found = {masked.getSource(), masked.getMask()};
  bool fits = found.mask && typeOf(found.mask).getRank() == 1 &&
              haveSameSize(found.source, 0, found.mask, 0);
  return fits ? found : Selection();
}

/// The operands of an op on one image, with the batch in place of each tensor.
struct Image {
  SmallVector<Value, 4> batches;
  int64_t position;
};

std::optional<Image> asImage(NmsOp op) {
  std::optional<Section> boxes = isOfOneImage(op) ? asSection(op.getBoxes(), 0) : std::nullopt;
  // Nothing is then left to fail, so the work may move up.
  if (!boxes || !typeOf(boxes->whole).hasStaticShape() ||
      typeOf(boxes->whole).getNumElements() == 0 ||
      (op.getLimit() && getConstantIntValue(op.getLimit()).value_or(0) <= 0))
    return std::nullopt;
  Image image{{boxes->whole}, boxes->position};
  for (Value operand : std::array<Value, 3>{op.getScores(), op.getValid(), op.getClasses()}) {
    std::optional<Section> row = operand ? asSection(operand, 0) : std::nullopt;
    if (operand && (!row || row->position != image.position ||
                    typeOf(row->whole).getShape() != typeOf(boxes->whole).getShape().drop_back()))
      return std::nullopt;
    image.batches.push_back(row ? row->whole : Value());
  }
  return image;
}

/// Row `i` starts with the survivors of image `i`, numbered within it.
Value spreadByImage(NmsOp batch, int64_t most, GraphBuilder &builder) {
  ArrayRef<int64_t> shape = typeOf(batch.getBoxes()).getShape();
  Type i64 = builder.getI64Type();
  auto table = RankedTensorType::get({shape[0], most}, i64);
  auto generate = [&](function_ref<Value(ValueRange point)> elementAt) -> Value {
    return tensor::GenerateOp::create(
        builder, table, ValueRange(), [&](OpBuilder &, Location, ValueRange point) {
          tensor::YieldOp::create(builder,
                                  arith::IndexCastOp::create(builder, i64, elementAt(point)));
        });
  };
  Value counts = batch.getCounts(), kept = batch.getKept();
  Value ends = graph::CumsumOp::create(builder, counts.getType(), counts, /*axis=*/0);
  auto rowNumbers = generate([](ValueRange point) { return point[0]; });
  // The padding gives a `take` something to clip to, even if no box is kept.
  Value room = builder.index(table.getNumElements());
  Value padded = tensor::PadOp::create(
      builder, RankedTensorType::get(table.getNumElements(), i64), kept,
      ArrayRef<OpFoldResult>{builder.getIndexAttr(0)},
      ArrayRef<OpFoldResult>{
          arith::SubIOp::create(builder, room, builder.dim(kept, 0)).getResult()},
      arith::ConstantIntOp::create(builder, 0, 64).getResult());
  auto take = [&](Value source, Value indices) -> Value {
    return graph::TakeOp::create(builder, table, source, indices, 0, graph::IndexMode::Clip);
  };
  Value starts = arith::SubIOp::create(builder, take(ends, rowNumbers), take(counts, rowNumbers));
  Value ranks =
      arith::AddIOp::create(builder, starts, generate([](ValueRange point) { return point[1]; }));
  Value firstBoxes = generate([&](ValueRange point) -> Value {
    return arith::MulIOp::create(builder, point[0], builder.index(shape[1]));
  });
  return arith::SubIOp::create(builder, take(padded, ranks), firstBoxes);
}

/// `ops` has one for each image, by position.
void replaceByBatch(ArrayRef<NmsOp> ops, const Image &image, NmsOp first) {
  GraphBuilder builder(first);
  Type i64 = builder.getI64Type();
  auto batch = NmsOp::create(builder, RankedTensorType::get(ShapedType::kDynamic, i64),
                             RankedTensorType::get(std::ssize(ops), i64), image.batches[0],
                             first.getThreshold(), image.batches[1], image.batches[2],
                             image.batches[3], first.getLimit());
  if (ops.size() == 1)
    return first.getKept().replaceAllUsesWith(
        builder.castTo(first.getKept().getType(), batch.getKept()));
  int64_t most = typeOf(image.batches[0]).getDimSize(1);
  if (first.getLimit())
    most = std::min(most, *getConstantIntValue(first.getLimit()));
  Value table = spreadByImage(batch, most, builder);
  OpFoldResult zero = builder.getIndexAttr(0), one = builder.getIndexAttr(1);
  for (auto [position, op] : llvm::enumerate(ops)) {
    auto row = static_cast<int64_t>(position);
    Value count = arith::IndexCastOp::create(
        builder, builder.getIndexType(),
        tensor::ExtractOp::create(builder, batch.getCounts(), builder.index(row)));
    Value own =
        tensor::ExtractSliceOp::create(builder, batch.getKept().getType(), table,
                                       {builder.getIndexAttr(row), zero}, {one, count}, {one, one});
    Value kept = op->getResult(0);
    kept.replaceAllUsesWith(builder.castTo(kept.getType(), own));
  }
}

} // namespace

void limitSuppression(NmsOp op) {
  Value kept = op.getKept();
  SmallVector<Operation *> users(kept.getUsers());
  llvm::erase_if(users, llvm::IsaPred<tensor::DimOp>);
  auto slice = users.size() == 1 ? dyn_cast<tensor::ExtractSliceOp>(users[0]) : nullptr;
  if (!isOfOneImage(op) || op.getLimit() || !slice || slice.getSizes().size() != 1 ||
      !isZeroInteger(slice.getMixedOffsets()[0]) || !slice.hasUnitStride())
    return;
  std::optional<int64_t> limit = findCutoff(slice.getSizes()[0], kept);
  auto isCutOff = [&](Operation *user) {
    return user->getNumResults() == 1 && findCutoff(user->getResult(0), kept) == limit;
  };
  if (!limit || !llvm::all_of(kept.getUsers(), [&](Operation *user) {
        return user == slice || llvm::all_of(user->getUsers(), isCutOff);
      }))
    return;
  op.getLimitMutable().assign(GraphBuilder(op).index(*limit));
  slice.replaceAllUsesWith(GraphBuilder(slice).castTo(slice.getType(), kept));
}

void suppressInPlace(NmsOp op) {
  if (!isOfOneImage(op) || !op.getScores() || op.getValid() || op.getClasses())
    return;
  Selection boxes = asSelection(op.getBoxes()), scores = asSelection(op.getScores());
  Value mask = boxes.mask;
  // Sorting the boxes that the mask drops could cost more than selecting the others does.
  if (!mask || scores.mask != mask || !descendsAlongRows(scores.source))
    return;
  SmallVector<graph::TakeOp> takes;
  for (Operation *user : op.getKept().getUsers()) {
    auto take = dyn_cast<graph::TakeOp>(user);
    if (take && take.getSourceAxis() == 0 &&
        (asSelection(take.getSource()).mask == mask || maskBehind(take.getSource()) == mask))
      takes.push_back(take);
    else if (!isa<tensor::DimOp>(user))
      return;
  }
  op.getBoxesMutable().assign(boxes.source);
  op.getScoresMutable().assign(scores.source);
  op.getValidMutable().assign(mask);
  for (graph::TakeOp take : takes) {
    if (maskBehind(take.getSource()) == mask) {
      take.replaceAllUsesWith(GraphBuilder(take).castTo(take.getType(), op.getKept()));
    } else {
      take.getSourceMutable().assign(asSelection(take.getSource()).source);
      take.setMode(graph::IndexMode::Clip);
    }
  }
}

void batchSuppressions(ArrayRef<NmsOp> ops) {
  SmallVector<std::optional<Image>> images = llvm::map_to_vector(ops, asImage);
  auto limitOf = [](NmsOp op) { return op.getLimit() ? *getConstantIntValue(op.getLimit()) : -1; };
  for (size_t start = 0; start < ops.size(); ++start) {
    if (!images[start] ||
        std::cmp_greater(typeOf(images[start]->batches[0]).getDimSize(0), ops.size() - start))
      continue;
    NmsOp first = ops[start];
    Image image = *images[start];
    SmallVector<NmsOp> byImage(typeOf(image.batches[0]).getDimSize(0));
    for (size_t next = start; next < ops.size(); ++next) {
      NmsOp op = ops[next];
      if (std::optional<Image> &own = images[next];
          own && own->batches == image.batches && !byImage[own->position] &&
          op->getBlock() == first->getBlock() && op.getThreshold() == first.getThreshold() &&
          limitOf(op) == limitOf(first)) {
        byImage[own->position] = op;
        own.reset();
      }
    }
    if (!llvm::is_contained(byImage, NmsOp()))
      replaceByBatch(byImage, image, first);
  }
}

} // namespace sluice::idioms
