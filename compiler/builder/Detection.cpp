#include "compiler/builder/Op.h"
#include "compiler/builder/Operands.h"
#include "compiler/builder/Sizes.h"

#include <algorithm>
#include <cmath>

namespace sluice::builder {
namespace {

std::string factorsAttribute(const std::vector<double> &factors, std::string_view role) {
  auto isUsable = [](double factor) { return std::isfinite(factor) && factor > 0; };
  if (factors.empty() || !std::ranges::all_of(factors, isUsable))
    fail("{} must be one or more positive, finite numbers", role);
  return text("[{}]", listed(factors, [](double factor) { return floatAttribute(factor); }));
}

std::string countAttribute(int32_t count, std::string_view role, int32_t least) {
  if (count < least)
    fail("{} must be at least {}, got {}", role, least, count);
  return text("{} : i32", count);
}

} // namespace

std::pair<Value, Value> Graph::nms(const Value &boxes, const Value &threshold,
                                   const NmsOptions &options, const Location &at) {
  Writer &w = *writer;
  return w.op("nms", at, [&] {
    Value corners = dense(w, boxes, "the boxes", floats, {2, 3});
    int64_t rank = rankOf(boxes);
    Shape shape = spliced(axesOf(boxes), rank - 1, rank, {4});
    corners = withShape(w, corners, requireShape(boxes, "the boxes", shape));
    Shape each = between(axesOf(boxes), 0, rank - 1);
    auto [scores, valid, classes, limit] = options;
    if (scores)
      each = requireShape(*(scores = dense(w, *scores, "the scores", floats)), "the scores", each);
    if (classes)
      each = requireShape(*(classes = indexArrayOf(w, *classes, "classes")), "classes", each);
    Shape batch = between(each, 0, rank - 2);
    if (valid) {
      bool isMask = dtypeOf(*valid) == DType::Bool;
      valid = isMask ? dense(w, *valid, "valid") : indexArrayOf(w, *valid, "valid");
      requireShape(*valid, "valid", isMask ? each : batch);
    }
    if (limit)
      limit = sizeOf(w, *limit, "the limit");
    Values results =
        Op(w, "graph.nms")
            .arrays(corners)
            .values(scalarOf(w, threshold, "the threshold", workingType(dtypeOf(boxes))))
            .arrays(scores)
            .arrays(valid)
            .arrays(classes)
            .values(limit)
            .segmented()
            .results({{DType::Int64, {dynamic}}, {DType::Int64, batch}});
    return std::pair(results[0], results[1]);
  });
}

Values Graph::proposal(const Value &cls, const Value &deltas, const Value &imageInfo,
                       const ProposalOptions &options, const Location &at) {
  Writer &w = *writer;
  Values results = w.op("proposal", at, [&] {
    Op op(w, options.batched ? "graph.multi_proposal" : "graph.proposal");
    op.attribute("scales", factorsAttribute(options.scales, "scales"))
        .attribute("ratios", factorsAttribute(options.ratios, "ratios"));
    auto add = [&](const Value &given, std::string_view role, const Shape &shape) {
      op.arrays(dense(w, given, role, {DType::Float32, DType::Float32, "float32"}));
      return requireShape(given, role, shape);
    };
    int64_t anchors = std::ssize(options.scales) * std::ssize(options.ratios);
    Shape map = add(cls, "cls", {options.batched ? dynamic : 1, 2 * anchors, dynamic, dynamic});
    map = add(deltas, "deltas", spliced(map, 1, 2, {4 * anchors}));
    if (map[2] == 0 || map[3] == 0)
      fail("the feature map must not be empty");
    int64_t images = add(imageInfo, "the image info", {map[0], 3})[0];
    int64_t rows =
        images == dynamic ? dynamic : staticSize(Sizes(w).multiply(images, options.postN));
    return op.values(scalarOf(w, options.threshold, "the threshold", DType::Float32))
        .attribute("pre_n", countAttribute(options.preN, "pre_n", INT32_MIN))
        .attribute("post_n", countAttribute(options.postN, "post_n", 1))
        .attribute("min_size", countAttribute(options.minSize, "min_size", 0))
        .attribute("stride", countAttribute(options.stride, "stride", 1))
        .flag("iou_loss", options.iouLoss)
        .attribute("resultSegmentSizes", "array<i32: 1, 1, 1>")
        .results(
            {{DType::Float32, {rows, 5}}, {DType::Float32, {rows, 1}}, {DType::Int64, {images}}});
  });
  results.resize(3);
  return results;
}

} // namespace sluice::builder
