include "dialects/graph/GraphBase.td"

def Graph_NonzeroOp : Graph_ValueOp<"nonzero"> {
  let summary = "the coordinates of the nonzero elements";
  let description = [{
    Like `torch.nonzero`: one row for each element, in row-major order. NaN is nonzero, and -0.0
    is zero. An input of rank 0 gives one row or none, with no columns. The capacity is the number
    of elements.

    ```mlir
    %where = graph.nonzero %x : tensor<?x?xf32> -> tensor<?x2xi64>
    ```
  }];
  let arguments = (ins Graph_Tensor:$input);
  let results = (outs Graph_TensorOf<Graph_I64>:$result);
  let assemblyFormat = "$input attr-dict `:` type($input) `->` type($result)";
}

def Graph_TakeOp : Graph_ValueOp<"take"> {
  let summary = "the slices at the given indices";
  let description = [{
    Like `numpy.take`: the shape of `indices` replaces `axis`, by default the first. With K the
    length of that axis,

    - `raise`, the default, accepts indices in [-K, K) and fails the step for any other;
    - `clip` moves them into [0, K);
    - `wrap` takes them modulo K.

    Taking anything from an empty axis fails the step.

    The gradient is a `graph.scatter add` of the result's gradient into zeros, with the same
    `indices`, `axis` and `mode`. Indices whose rank is not 1 must first be flattened into a vector,
    and their axes of the gradient into one.

    ```mlir
    %rows = graph.take %table[%ids] : tensor<?x64xf32>, tensor<?xi64> -> tensor<?x64xf32>
    %last = graph.take %x[%i] axis -1 mode clip : tensor<4x?xf32>, tensor<i32> -> tensor<4xf32>
    ```
  }];
  let arguments = (ins Graph_Slices:$source, Graph_Ids:$indices,
                       DefaultValuedAttr<I64Attr, "0">:$axis,
                       DefaultValuedAttr<Graph_IndexMode, "IndexMode::Raise">:$mode);
  let results = (outs Graph_Tensor:$result);
  let assemblyFormat = [{
    $source `[` $indices `]` oilist(`axis` $axis | `mode` $mode) attr-dict
    `:` type($source) `,` type($indices) `->` type($result)
  }];
  let extraClassDeclaration = [{
    /// Counted from the front.
    int64_t getSourceAxis() { return axisFromFront(getAxis(), getSource().getType().getRank()); }
  }];
}

def Graph_BooleanMaskOp : Graph_ValueOp<"boolean_mask"> {
  let summary = "the rows whose mask is true";
  let description = [{
    Like `x[mask]` in NumPy. The mask has the shape of the leading axes of `x`, which become one
    axis with a row for each true element, in row-major order. An all-false mask gives no rows. The
    capacity of that axis is the number of elements of the mask.

    ```mlir
    %kept = graph.boolean_mask %x[%mask] : tensor<?x64xf32>, tensor<?xi1> -> tensor<?x64xf32>
    ```
  }];
  let arguments = (ins Graph_Tensor:$source, Graph_TensorOf<Graph_I1>:$mask);
  let results = (outs Graph_Tensor:$result);
  let assemblyFormat = [{
    $source `[` $mask `]` attr-dict `:` type($source) `,` type($mask) `->` type($result)
  }];
}

def Graph_IndexArrayOp : Graph_ValueOp<"index_array"> {
  let summary = "the coordinates of every element";
  let description = [{
    Like `np.moveaxis(np.indices(x.shape), 0, -1)[..., axes]`: the result has one more axis, which
    holds the element's coordinate on each of `axes`. Those may be negative, repeated or in any
    order, and default to all axes. Only the shape of `x` is used.

    ```mlir
    %grid = graph.index_array %x axes [1, 0] : tensor<?x?xf32> -> tensor<?x?x2xi64>
    ```
  }];
  let arguments = (ins Graph_Tensor:$input, OptionalAttr<DenseI64ArrayAttr>:$axes);
  let results = (outs Graph_TensorOf<Graph_I64>:$result);
  let assemblyFormat = "$input (`axes` $axes^)? attr-dict `:` type($input) `->` type($result)";
  let extraClassDeclaration = [{
    /// As given, or else all of them.
    ::llvm::SmallVector<int64_t> getListedAxes();
  }];
}

// These give a new tensor if their target is a tensor, and change it in place if it is a state.
class Graph_WritingOp<string mnemonic>
    : Graph_Op<mnemonic, [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let results = (outs Optional<Graph_Tensor>:$result);
  let hasVerifier = 1;
}

def Graph_TensorOrState : AnyTypeOf<[Graph_Tensor, Graph_State]>;

def Graph_BooleanMaskGradOp : Graph_WritingOp<"boolean_mask_grad"> {
  let summary = "the gradient of `graph.boolean_mask`";
  let description = [{
    `z = zeros(mask.shape + g.shape[1:]); z[mask] = g`. The step fails unless `g` has one row for
    each true element.

    With `into`, it is `target[mask] += g`, and the other rows keep their bits. A tensor gives a new
    tensor. A state changes in place, and there is no result.

    ```mlir
    %dx = graph.boolean_mask_grad %g[%mask] : tensor<?x64xf32>, tensor<?xi1> -> tensor<?x64xf32>
    graph.boolean_mask_grad %g[%mask] into %total
        : tensor<?x64xf32>, tensor<?xi1>, !graph.state<?x64xf32>
    ```
  }];
  let arguments = (ins Graph_Slices:$gradient, Graph_TensorOf<Graph_I1>:$mask,
                       Optional<Graph_TensorOrState>:$target);
  let assemblyFormat = [{
    $gradient `[` $mask `]` (`into` $target^)? attr-dict
    `:` type($gradient) `,` type($mask) (`,` type($target)^)? (`->` type($result)^)?
  }];
}

def Graph_BooleanMaskAssignOp : Graph_WritingOp<"boolean_mask_assign"> {
  let summary = "replaces the elements whose mask is true";
  let description = [{
    Like `x[mask] = value` in NumPy, or with `start_axis 1`, like `x[:, mask] = value`. The mask has
    the shape of consecutive axes of `x`, from `start_axis` on. A negative one counts from the end.

    `value` is a scalar, or a tensor that broadcasts to the shape of the selection. So with a mask
    of the shape of `x` and t true elements, it has one element or t, of which the j-th goes to the
    j-th true position in row-major order. Any other length fails the step, even if t is 0.

    A tensor gives a new tensor. A state changes in place, only where the mask is true, and there is
    no result.

    ```mlir
    %y = graph.boolean_mask_assign %x[%mask], %zero
        : tensor<?xf32>, tensor<?xi1>, f32 -> tensor<?xf32>
    graph.boolean_mask_assign %s[%mask], %values start_axis 1
        : !graph.state<4x?xf32>, tensor<?xi1>, tensor<4x?xf32>
    ```
  }];
  let arguments = (ins Graph_TensorOrState:$target, Graph_TensorOf<Graph_I1>:$mask,
                       AnyTypeOf<[Graph_Tensor, Graph_Scalar]>:$value,
                       DefaultValuedAttr<I64Attr, "0">:$start_axis);
  let assemblyFormat = [{
    $target `[` $mask `]` `,` $value (`start_axis` $start_axis^)? attr-dict
    `:` type($target) `,` type($mask) `,` type($value) (`->` type($result)^)?
  }];
}

def Graph_ScatterOp : Graph_WritingOp<"scatter"> {
  let summary = "sets, adds to, lowers or raises the elements at the given indices";
  let description = [{
    Each update meets the element that it names, by `set`, `add`, `min` or `max`. The indices count
    along `axis`, by default the first, and there are two forms:

    - Indices of rank 1 name whole slices, like `torch.index_copy` and `torch.index_add`. The
      updates have the shape of the target, with one slice for each index.
    - Indices of the target's rank name elements, like `torch.scatter` and `torch.scatter_reduce`.
      The updates have the shape of the indices, which is no larger than the target's on the other
      axes. With `axis 1`, `updates[i, j]` meets `target[i, indices[i, j]]`.

    `mode` is that of `graph.take`. So by default, an index outside [-K, K), with K the length of
    that axis, fails the step. Indices may repeat:

    - `set` keeps the last update, on every device.
    - `min` and `max` give NaN if they meet one, and put -0.0 below 0.0.
    - `add` gives the same bits on every run, and sums a frequent index in parallel. With `atomic`,
      floats are added in any order, which spares a sort; a GPU then takes subnormal `f32` for 0.
      `f16` and `bf16` are summed and added as `f32`, and rounded once.

    `i1` has no `add`, and complex elements have only `set`.

    A tensor gives a new tensor. A state changes in place, only at the named elements, and there is
    no result.

    ```mlir
    %y = graph.scatter max %x[%i], %u axis 1
        : tensor<?x9xf32>, tensor<?x3xi64>, tensor<?x3xf32> -> tensor<?x9xf32>
    graph.scatter add %table[%ids], %rows atomic
        : !graph.state<?x64xf32>, tensor<?xi32>, tensor<?x64xf32>
    ```
  }];
  let arguments = (ins Graph_ScatterKind:$kind, Graph_TensorOrState:$target, Graph_Ids:$indices,
                       Graph_Tensor:$updates, DefaultValuedAttr<I64Attr, "0">:$axis,
                       DefaultValuedAttr<Graph_IndexMode, "IndexMode::Raise">:$mode,
                       UnitAttr:$atomic);
  let assemblyFormat = [{
    $kind $target `[` $indices `]` `,` $updates
    oilist(`axis` $axis | `mode` $mode | `atomic` $atomic)
    attr-dict `:` type($target) `,` type($indices) `,` type($updates) (`->` type($result)^)?
  }];
}
