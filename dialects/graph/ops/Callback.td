include "dialects/graph/GraphBase.td"

def Graph_Dense : AnyTypeOf<[Graph_Tensor, Graph_Scalar], "a dense tensor or a scalar">;

def Graph_CallbackOp : Graph_Op<"callback", [AttrSizedOperandSegments]> {
  let summary = "calls a function of the host program";
  let description = [{
    The function of this name gets the operands in host memory, with their live sizes, and fills the
    results. `size` gives the results' dynamic sizes, in order.

    Callbacks run in program order, on the caller's thread, and are never removed. One waits for its
    operands and for the earlier checks and updates, at the cost of a host sync, and does not run if
    a check has failed. If it fails itself, no later update happens.

    ```mlir
    %labels = graph.callback "look_up"(%ids) size [%n] : (tensor<?xi64>) -> tensor<?xf32>
    ```
  }];
  let arguments = (ins StrAttr:$callee, Variadic<Graph_Dense>:$inputs, Variadic<Index>:$sizes);
  let results = (outs Variadic<Graph_Dense>:$outputs);
  let assemblyFormat = [{
    $callee `(` $inputs `)` (`size` ` ` `[` $sizes^ `]`)? attr-dict
    `:` functional-type($inputs, $outputs)
  }];
  let hasVerifier = 1;
}

def Graph_CheckOp : Graph_Op<"check"> {
  let summary = "fails the step unless a condition holds";
  let description = [{
    Like `assert condition, message`. It is never removed, and no later update happens if it fails.
    A comparison of sizes that follow from the arguments alone, other than `ne`, is tested before
    the step starts.

    ```mlir
    graph.check %fits, "the batch is too large"
    ```
  }];
  let arguments = (ins I1:$condition, StrAttr:$message);
  let assemblyFormat = "$condition `,` $message attr-dict";
}
