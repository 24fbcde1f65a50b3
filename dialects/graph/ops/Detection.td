include "dialects/graph/GraphBase.td"

def Graph_NmsOp : Graph_Op<"nms", [NoMemoryEffect, AttrSizedOperandSegments, TypesMatchWith<
    "the threshold is f64 for f64 boxes, and else f32", "boxes", "threshold",
    "::sluice::graph::overlapTypeOf($_self)">]> {
  let summary = "non-maximum suppression, in one image or in each of a batch";
  let description = [{
    Like `torchvision.ops.nms`. `boxes` is `P x 4` or `B x P x 4`, with rows `(x1, y1, x2, y2)`. An
    image's boxes are walked by descending score, and one is kept unless its intersection over union
    with a kept box is above `threshold`. A side is `x2 - x1` long. The overlap and the threshold
    are `f64` for `f64` boxes and else `f32`, and every device keeps the same boxes. An overlap that
    is NaN, such as that of two empty boxes, suppresses nothing.

    | Operand | Meaning |
    |---|---|
    | `scores` | One for each box. Ties go to the lower index, and NaN comes first. Without scores the boxes are walked as they stand, and nothing is sorted. |
    | `valid` | An `i1` for each box, or a number of leading boxes for each image. Other boxes are not kept, and suppress nothing. |
    | `classes` | An id for each box. Only boxes of one class suppress each other, as in `torchvision.ops.batched_nms`. |
    | `limit` | The walk stops once an image has kept this many. |

    `kept` lists the survivors image after image, each image's in the order of the walk. Box `i` of
    image `b` is `b * P + i`. There are at most `B * min(P, limit)`, and their number stays on the
    device. `counts` has the number for each image.

    A negative limit, or a number of valid boxes outside [0, P], fails the step.

    ```mlir
    %kept, %counts = graph.nms %boxes threshold %t scores(%s : tensor<?x?xf32>) limit %most
        : tensor<?x?x4xf32> -> tensor<?xi64>, tensor<?xi64>
    ```
  }];
  let arguments = (ins Graph_RankOf<Graph_Float, [2, 3]>:$boxes, AnyFloat:$threshold,
                       Optional<Graph_TensorOf<Graph_Float>>:$scores,
                       Optional<Graph_TensorOf<AnyTypeOf<[I1, I32, I64], "i1, i32 or i64">>>:$valid,
                       Optional<Graph_Ids>:$classes, Optional<Index>:$limit);
  let results = (outs Graph_TensorOf<Graph_I64>:$kept, Graph_TensorOf<Graph_I64>:$counts);
  let assemblyFormat = [{
    $boxes `threshold` $threshold
    oilist(`scores` `(` $scores `:` type($scores) `)` | `valid` `(` $valid `:` type($valid) `)`
           | `classes` `(` $classes `:` type($classes) `)` | `limit` $limit)
    attr-dict `:` type($boxes) `->` type($kept) `,` type($counts)
  }];
  let hasVerifier = 1;
}

class Graph_ProposalOpBase<string mnemonic>
    : Graph_Op<mnemonic, [NoMemoryEffect, AttrSizedResultSegments]> {
  let arguments = (ins Graph_RankOf<Graph_F32, [4]>:$cls, Graph_RankOf<Graph_F32, [4]>:$deltas,
                       Graph_RankOf<Graph_F32, [2]>:$im_info, Optional<F32>:$threshold,
                       DefaultValuedAttr<I32Attr, "6000">:$pre_n,
                       DefaultValuedAttr<ConfinedAttr<I32Attr, [IntPositive]>, "300">:$post_n,
                       DefaultValuedAttr<ConfinedAttr<I32Attr, [IntNonNegative]>, "16">:$min_size,
                       DefaultValuedAttr<ConfinedAttr<I32Attr, [IntPositive]>, "16">:$stride,
                       DefaultValuedAttr<F64ArrayAttr, "{4, 8, 16, 32}">:$scales,
                       DefaultValuedAttr<F64ArrayAttr, "{0.5, 1, 2}">:$ratios,
                       UnitAttr:$iou_loss);
  let results = (outs Graph_TensorOf<Graph_F32>:$rois, Optional<Graph_TensorOf<Graph_F32>>:$scores,
                      Optional<Graph_TensorOf<Graph_I64>>:$counts);
  let assemblyFormat = [{
    $cls `,` $deltas `,` $im_info
    oilist(`threshold` $threshold | `pre_n` $pre_n | `post_n` $post_n | `min_size` $min_size
           | `stride` $stride | `scales` $scales | `ratios` $ratios | `iou_loss` $iou_loss)
    attr-dict `:` type($cls) `,` type($deltas) `,` type($im_info) `->` type($rois)
    (`scores` `(` type($scores)^ `)`)? (`counts` `(` type($counts)^ `)`)?
  }];
  let hasVerifier = 1;
}

def Graph_MultiProposalOp : Graph_ProposalOpBase<"multi_proposal"> {
  let summary = "the region proposals of Faster R-CNN, for a batch of images";
  let description = [{
    Like MXNet's `MultiProposal`. With `A` the number of `ratios` times that of `scales`, `cls` is
    `B x 2A x H x W`, `deltas` is `B x 4A x H x W`, and `im_info` has a row (height, width, scale)
    for each image. Corners are pixels, so a side is `x2 - x1 + 1` long. For each image:

    1. Anchor `ratio index * number of scales + scale index` is centred on `(stride - 1) / 2`. It
       is `w * scale` wide and `h * scale` high, where `w` is `sqrt(floor(stride^2 / ratio))` and
       `h` is `w * ratio`, each rounded with halves going up.
    2. Candidate `(y * W + x) * A + a` is anchor `a`, moved by `x` and `y` strides. Its score is
       `cls[A + a, y, x]`, and its deltas are `deltas[4a + j, y, x]`.
    3. Deltas 0 and 1 move its centre, in units of its sides, and the exponentials of deltas 2 and
       3 scale its sides. With `iou_loss`, the deltas are added to the corners instead.
    4. Corners are clipped to the image. NaN becomes the far edge.
    5. A cell past the image's last whole stride gets the score -1.
    6. A box with a side below `t = min_size * scale` gets the score -1, and grows by `t / 2` in
       each direction.
    7. The best `pre_n` go on, or all if that is not positive. Ties go to the lower index, and NaN
       comes last.
    8. They are suppressed as by `graph.nms`, up to `post_n` survivors.
    9. With `K` survivors, row `j` of the image's `post_n` rows is survivor `j % K`.

    The defaults are `threshold` 0.7, `pre_n` 6000, `post_n` 300, `min_size` 16, `stride` 16,
    `scales` [4, 8, 16, 32] and `ratios` [0.5, 1, 2]. `threshold` is an `f32` operand.

    `rois` is `B * post_n x 5`, with rows (image, x1, y1, x2, y2). If asked for, `scores` is
    `B * post_n x 1`, and `counts` has each image's `K`. All gradients are zero.

    An empty feature map fails the step. So does an image with more whole strides than the map has
    cells, or whose height or width is NaN.

    ```mlir
    %rois, %scores, %counts = graph.multi_proposal %cls, %deltas, %info threshold %t
        post_n 100 scales [8.0, 16.0, 32.0]
        : tensor<?x18x?x?xf32>, tensor<?x36x?x?xf32>, tensor<?x3xf32>
        -> tensor<?x5xf32> scores(tensor<?x1xf32>) counts(tensor<?xi64>)
    ```
  }];
}

def Graph_ProposalOp : Graph_ProposalOpBase<"proposal"> {
  let summary = "the region proposals of Faster R-CNN, for one image";
  let description = [{
    Like MXNet's `Proposal`: `graph.multi_proposal`, but a batch of any size other than 1 fails the
    step.

    ```mlir
    %rois = graph.proposal %cls, %deltas, %info
        : tensor<1x24x?x?xf32>, tensor<1x48x?x?xf32>, tensor<1x3xf32> -> tensor<300x5xf32>
    ```
  }];
}
