include "dialects/graph/GraphBase.td"

def Graph_Orderable : Graph_TensorOf<Graph_Real>;
def Graph_Sequences : Graph_SlicesOf<Graph_Real>;
def Graph_Order : Graph_TensorOf<Graph_I64>;

class Graph_AlongAxisOp<string mnemonic> : Graph_ValueOp<mnemonic> {
  let extraClassDeclaration = [{
    /// Counted from the front.
    int64_t getInputAxis() {
      return axisFromFront(getAxis(), getInput().getType().getRank());
    }
  }];
}

def Graph_SortOp : Graph_AlongAxisOp<"sort"> {
  let summary = "the elements in order, and where each came from";
  let description = [{
    Like `torch.sort(x, dim=axis, descending=descending, stable=True)`. The default axis is the
    last. Equal elements keep their order in either direction. NaN is the largest value, and -0.0
    equals 0.0. The elements may have any type that is not complex.

    ```mlir
    %values, %order = graph.sort %x axis 0 descending
        : tensor<?x8xf32> -> tensor<?x8xf32>, tensor<?x8xi64>
    ```
  }];
  let arguments = (ins Graph_Sequences:$input, DefaultValuedAttr<I64Attr, "-1">:$axis,
                       UnitAttr:$descending);
  let results = (outs Graph_Tensor:$values, Graph_Order:$order);
  let assemblyFormat = [{
    $input oilist(`axis` $axis | `descending` $descending) attr-dict
    `:` type($input) `->` type($values) `,` type($order)
  }];
}

def Graph_ArgsortOp : Graph_AlongAxisOp<"argsort"> {
  let summary = "the positions that put the elements in order";
  let description = [{
    The second result of `graph.sort`.

    ```mlir
    %order = graph.argsort %scores descending : tensor<?xf32> -> tensor<?xi64>
    ```
  }];
  let arguments = (ins Graph_Sequences:$input, DefaultValuedAttr<I64Attr, "-1">:$axis,
                       UnitAttr:$descending);
  let results = (outs Graph_Order:$result);
  let assemblyFormat = [{
    $input oilist(`axis` $axis | `descending` $descending) attr-dict
    `:` type($input) `->` type($result)
  }];
}

def Graph_TopKOp : Graph_AlongAxisOp<"topk"> {
  let summary = "the k largest or smallest elements, and where each came from";
  let description = [{
    Like `torch.topk(x, k, dim=axis, largest=not smallest)`: the first `k` elements that
    `graph.sort` gives, descending unless `smallest` is set. So ties go to the lower index, and NaN
    is the largest value. The default axis is the last.

    A `k` that is negative, or more than the length of the axis, fails the step. That length bounds
    the results, so `k` may come from the data without a host sync.

    ```mlir
    %best, %where = graph.topk %scores, %k : tensor<?x?xf32> -> tensor<?x?xf32>, tensor<?x?xi64>
    ```
  }];
  let arguments = (ins Graph_Sequences:$input, Index:$k, DefaultValuedAttr<I64Attr, "-1">:$axis,
                       UnitAttr:$smallest);
  let results = (outs Graph_Tensor:$values, Graph_Order:$order);
  let assemblyFormat = [{
    $input `,` $k oilist(`axis` $axis | `smallest` $smallest) attr-dict
    `:` type($input) `->` type($values) `,` type($order)
  }];
}

def Graph_CumsumOp : Graph_AlongAxisOp<"cumsum"> {
  let summary = "the running sums along an axis";
  let description = [{
    Like `torch.cumsum`: each sum includes its own element. The default axis is the last.

    Floats keep their type, and 16-bit ones are summed as `f32`. The sums give the same bits on
    every run with the same device and sizes. Bools and integers give `i64`, or `i32` if that is
    the result's type, and wrap.

    ```mlir
    %ends = graph.cumsum %lengths axis 0 : tensor<?xi32> -> tensor<?xi64>
    ```
  }];
  let arguments = (ins Graph_Sequences:$input, DefaultValuedAttr<I64Attr, "-1">:$axis);
  let results = (outs Graph_Tensor:$result);
  let assemblyFormat = "$input (`axis` $axis^)? attr-dict `:` type($input) `->` type($result)";
}

def Graph_SearchSortedOp : Graph_ValueOp<"searchsorted"> {
  let summary = "where each value belongs in an ascending sequence";
  let description = [{
    Like `torch.searchsorted`: how many elements of the sequence are below each value, or with
    `right`, how many are not above it. The order is that of `graph.sort`, so NaN comes last.

    A sequence of rank 1 serves values of any shape. Otherwise there is a sequence for each row of
    values, and all sizes but the last must be equal. An empty sequence gives 0. The order of a
    sequence is not checked: if it does not ascend, the result is some number from 0 to its length.

    ```mlir
    %bins = graph.searchsorted %edges, %x right : tensor<?xf32>, tensor<?x4xf32> -> tensor<?x4xi64>
    ```
  }];
  let arguments = (ins Graph_Sequences:$sequence, Graph_Orderable:$values, UnitAttr:$right);
  let results = (outs Graph_Order:$result);
  let assemblyFormat = [{
    $sequence `,` $values (`right` $right^)? attr-dict
    `:` type($sequence) `,` type($values) `->` type($result)
  }];
}

def Graph_RepeatInterleaveOp : Graph_AlongAxisOp<"repeat_interleave"> {
  let summary = "each slice along an axis, several times in a row";
  let description = [{
    Like `torch.repeat_interleave(x, counts, dim=axis)`. The default axis is 0. `counts` is an
    `index`, or a tensor with one count for all slices or one for each. A negative count fails the
    step, as does one so large that the total could overflow.

    Counts from the data leave the result with no bound, which costs one host sync. A
    `graph.assume_bound` on the result avoids it, and so does `total`. That is the size of the
    result's axis, and the step fails unless the counts add up to it.

    **Internal:** the compiler's own rewrites add a result `offsets(...)`, which `--emit graph` may
    show. It is not part of the input language, and may change.

    ```mlir
    %rows = graph.repeat_interleave %x, %lengths : tensor<?x8xf32>, tensor<?xi64> -> tensor<?x8xf32>
    %ids = graph.repeat_interleave %i, %lengths total %n
        : tensor<?xi64>, tensor<?xi64> -> tensor<?xi64>
    ```
  }];
  let arguments = (ins Graph_Slices:$input,
                       AnyTypeOf<[Index, Graph_RankOf<Graph_Id, [0, 1]>]>:$counts,
                       Optional<Index>:$total, DefaultValuedAttr<I64Attr, "0">:$axis);
  // For a vector of counts: where the copies of each slice start, and then their total.
  let results = (outs Graph_Tensor:$result, Optional<Graph_RankOf<Graph_I64, [1]>>:$offsets);
  let assemblyFormat = [{
    $input `,` $counts oilist(`axis` $axis | `total` $total) attr-dict
    `:` type($input) `,` type($counts) `->` type($result) (`offsets` `(` type($offsets)^ `)`)?
  }];
}

def Graph_UniqueOp : Graph_Op<"unique", [NoMemoryEffect, AttrSizedResultSegments]> {
  let summary = "the distinct elements or slices, ascending";
  let description = [{
    Like `numpy.unique` with `equal_nan=False`. The items are the elements of the input in
    row-major order, or else its slices along `axis`, which are compared element by element. The
    result holds the first of each set of equal items, so it has at most as many as the input.

    -0.0 equals 0.0. NaN is the largest value, and an item that holds one equals no other. Slices
    with no elements are all equal.

    Each of these adds a result of rank 1, in this order:

    - `index`: the first position of each distinct item;
    - `inverse`: for each item of the input, its position among the distinct ones;
    - `counts`: how often each distinct item occurs.

    ```mlir
    %rows = graph.unique %ids : tensor<?x26xi64> -> tensor<?xi64>
    %points, %of, %sizes = graph.unique %x axis 0
        : tensor<?x3xf32> -> tensor<?x3xf32> inverse(tensor<?xi64>) counts(tensor<?xi64>)
    ```
  }];
  let arguments = (ins Graph_Orderable:$input, OptionalAttr<I64Attr>:$axis);
  let results = (outs Graph_Tensor:$result, Optional<Graph_Order>:$index,
                      Optional<Graph_Order>:$inverse, Optional<Graph_Order>:$counts);
  let assemblyFormat = [{
    $input (`axis` $axis^)? attr-dict `:` type($input) `->` type($result)
    (`index` `(` type($index)^ `)`)? (`inverse` `(` type($inverse)^ `)`)?
    (`counts` `(` type($counts)^ `)`)?
  }];
  let hasVerifier = 1;
}
