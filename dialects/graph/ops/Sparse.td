include "dialects/graph/GraphBase.td"

def Graph_DotOp : Graph_ValueOp<"dot"> {
  let summary = "a CSR matrix times a vector or a matrix";
  let description = [{
    `a @ b`, which is dense, or with `transposed`, `a.T @ b`, which is row-sparse: its ids are the
    distinct stored columns of `a`, whatever `b` holds. So it stores at most as many rows as `a` has
    columns or entries. `b` is dense or row-sparse, of rank 1 or 2. Elements are floats.

    Only stored entries are multiplied, so NaN and Inf in `b` spread through those alone. Likewise,
    an entry of `a` that meets a row that `b` does not store is skipped. Sums give the same bits on
    every run on one device. Unequal inner sizes and a malformed `a` fail the step.

    ```mlir
    %y = graph.dot %a, %b : !graph.csr<?x?xf32>, tensor<?x8xf32> -> tensor<?x8xf32>
    %g = graph.dot transposed %a, %r : !graph.csr<?x?xf32>, !graph.rsp<?xf32> -> !graph.rsp<?xf32>
    ```
  }];
  let arguments = (ins Graph_Csr:$a, Graph_DenseOrRowSparse:$b, UnitAttr:$transposed);
  let results = (outs Graph_DenseOrRowSparse:$result);
  let assemblyFormat = [{
    (`transposed` $transposed^)? $a `,` $b attr-dict
    `:` qualified(type($a)) `,` type($b) `->` type($result)
  }];
}

def Graph_AddNOp : Graph_ValueOp<"add_n"> {
  let summary = "the sum of dense and row-sparse tensors";
  let description = [{
    Takes one or more operands of one shape and one element type, which is not `i1`. Each element
    is summed in operand order.

    If all operands are row-sparse, so is the result: its ids are the union of theirs, and rows
    that cancel stay stored. So it stores at most the rows that they store together. Otherwise it
    is dense. Unequal sizes fail the step.

    ```mlir
    %sum = graph.add_n %a, %b : !graph.rsp<?x8xf32>, !graph.rsp<?x8xf32> -> !graph.rsp<?x8xf32>
    ```
  }];
  let arguments = (ins Variadic<Graph_DenseOrRowSparse>:$inputs);
  let results = (outs Graph_DenseOrRowSparse:$result);
  let assemblyFormat = "$inputs attr-dict `:` type($inputs) `->` type($result)";
}

class Graph_RowSparseBinaryOp<string mnemonic, string noun, string remark>
    : Graph_ValueOp<mnemonic> {
  let summary = "the elementwise " # noun # " of two row-sparse tensors";
  let description = [{
    The operands have one shape and one element type, which is neither `i1` nor complex. Unequal
    sizes fail the step. The result stores the union of their ids, so at most the rows that both
    store together. A row that one operand lacks counts as zeros.
    }] # remark # [{

    ```mlir
    %c = graph.}] # mnemonic # [{ %a, %b : !graph.rsp<?xf32>, !graph.rsp<?xf32> -> !graph.rsp<?xf32>
    ```
  }];
  let arguments = (ins Graph_RowSparse:$lhs, Graph_RowSparse:$rhs);
  let results = (outs Graph_RowSparse:$result);
  let assemblyFormat = [{
    $lhs `,` $rhs attr-dict
    `:` qualified(type($lhs)) `,` qualified(type($rhs)) `->` qualified(type($result))
  }];
}

def Graph_RspAddOp : Graph_RowSparseBinaryOp<"rsp_add", "sum", "Rows that cancel stay stored.">;
def Graph_RspSubOp
    : Graph_RowSparseBinaryOp<"rsp_sub", "difference", "Rows that cancel stay stored.">;
def Graph_RspMulOp : Graph_RowSparseBinaryOp<"rsp_mul", "product",
    "So Inf in a row that only one operand stores gives NaN, as it does in the dense product.">;

def Graph_SparseRetainOp : Graph_ValueOp<"sparse_retain"> {
  let summary = "the given rows of a row-sparse tensor";
  let description = [{
    The result has the shape of the input, and stores exactly the rows `ids`. One that the input
    lacks is stored as zeros. Ids that are out of range or do not ascend strictly fail the step.

    The gradient is `graph.sparse_retain` of the result's gradient, with the same `ids`. If that is
    dense, it is `graph.pack` of `ids` and of its rows at them, from `graph.take`.

    ```mlir
    %kept = graph.sparse_retain %x[%ids] : !graph.rsp<?xf32>, tensor<?xi64> -> !graph.rsp<?xf32>
    ```
  }];
  let arguments = (ins Graph_RowSparse:$input, Graph_RankOf<Graph_Id, [1]>:$ids);
  let results = (outs Graph_RowSparse:$result);
  let assemblyFormat = [{
    $input `[` $ids `]` attr-dict
    `:` qualified(type($input)) `,` type($ids) `->` qualified(type($result))
  }];
}

def Graph_CsrSliceOp : Graph_Op<"csr_slice", [NoMemoryEffect, AttrSizedOperandSegments]> {
  let summary = "a window of a CSR matrix";
  let description = [{
    Like `a[row_begin:row_end, column_begin:column_end]` in SciPy. Each bound is an `index`, and may
    be left out. A negative one counts from the end, and one out of range is clamped, so the window
    may be empty. An axis with a bound has the size `?` in the result. A bound costs no host sync,
    wherever it comes from.

    Keeps the stored entries in the window in their order, zeros and repeats too, so at most as many
    as the input has. A malformed input fails the step, even if the fault is outside the window.

    ```mlir
    %batch = graph.csr_slice %a[%first : %end, :] : !graph.csr<?x90xf32> -> !graph.csr<?x90xf32>
    ```
  }];
  let arguments = (ins Graph_Csr:$input, Optional<Index>:$row_begin, Optional<Index>:$row_end,
                       Optional<Index>:$column_begin, Optional<Index>:$column_end);
  let results = (outs Graph_Csr:$result);
  let assemblyFormat = [{
    $input `[` ($row_begin^)? `:` ($row_end^)? `,` ($column_begin^)? `:` ($column_end^)? `]`
    attr-dict `:` qualified(type($input)) `->` qualified(type($result))
  }];
  let hasVerifier = 1;
}

class Graph_SquareSumBase<string mnemonic> : Graph_ValueOp<mnemonic> {
  let extraClassDeclaration = [{
    /// Counted from the front.
    int64_t getSummedAxis() { return axisFromFront(getAxisAttr().getInt(), 2); }
  }];
}

def Graph_SquareSumOp : Graph_SquareSumBase<"square_sum"> {
  let summary = "the sums of the squares of a row-sparse matrix, along one axis";
  let description = [{
    Like `(x**2).sum(axis, keepdims=keepdims)` in NumPy, for `x` of rank 2 whose elements are
    neither `i1` nor complex. The result is dense, except along axis 1 with `keepdims`: then it is
    row-sparse, and has the ids of `x`. No stored rows give zeros.

    `f16` and `bf16` are squared and summed in `f32`, and integers wrap. Sums give the same bits on
    every run on one device.

    ```mlir
    %norms = graph.square_sum %x axis 1 keepdims : !graph.rsp<?x8xf32> -> !graph.rsp<?x1xf32>
    ```
  }];
  let arguments = (ins Graph_RowSparse:$input, I64Attr:$axis, UnitAttr:$keepdims);
  let results = (outs Graph_DenseOrRowSparse:$result);
  let assemblyFormat = [{
    $input `axis` $axis (`keepdims` $keepdims^)? attr-dict
    `:` qualified(type($input)) `->` type($result)
  }];
}

def Graph_SquareSumGradOp : Graph_SquareSumBase<"square_sum_grad"> {
  let summary = "the gradient of square_sum";
  let description = [{
    `2 * x * gradient`, with the gradient broadcast along `axis`. The gradient has the shape of the
    sum; other sizes fail the step. If it is dense, the result has the ids of `x`.

    Along axis 1 it may be row-sparse, and then the result has its ids. Those must be the ids of
    `x`, unless `x` stores every row; others fail the step. If either stores no rows, the result
    stores none, and the ids are not compared.

    ```mlir
    %dx = graph.square_sum_grad %g, %x axis 0
        : tensor<8xf32>, !graph.rsp<?x8xf32> -> !graph.rsp<?x8xf32>
    ```
  }];
  let arguments = (ins Graph_DenseOrRowSparse:$gradient, Graph_RowSparse:$input, I64Attr:$axis,
                       UnitAttr:$keepdims);
  let results = (outs Graph_RowSparse:$result);
  let assemblyFormat = [{
    $gradient `,` $input `axis` $axis (`keepdims` $keepdims^)? attr-dict
    `:` type($gradient) `,` qualified(type($input)) `->` qualified(type($result))
  }];
}
