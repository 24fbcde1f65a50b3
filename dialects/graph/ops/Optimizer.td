include "dialects/graph/GraphBase.td"

def Graph_SgdOp : Graph_Op<"sgd", [TypesMatchWith<
    "lr is f64 if the weights are, and else f32", "weights", "lr", [{
      ::llvm::cast<::sluice::graph::StateType>($_self).getDense().getElementType().isF64()
          ? ::mlir::Type(::mlir::Float64Type::get($_self.getContext()))
          : ::mlir::Type(::mlir::Float32Type::get($_self.getContext()))}]>]> {
  let summary = "a step of gradient descent";
  let description = [{
    `weights -= lr * gradient`. A row-sparse gradient touches only its stored rows. `lr` and the
    arithmetic are f64 for weights of f64, and f32 for those of f32, f16 or bf16.

    ```mlir
    graph.sgd %w, %gradient, %lr : !graph.state<?xf32>, !graph.rsp<?xf32>
    ```
  }];
  let arguments = (ins Arg<Graph_State, "", [MemRead, MemWrite]>:$weights,
                       Graph_DenseOrRowSparse:$gradient, Graph_WideFloat:$lr);
  let assemblyFormat = [{
    $weights `,` $gradient `,` $lr attr-dict `:` qualified(type($weights)) `,` type($gradient)
  }];
  let hasVerifier = 1;
}

def Adamw_States : Arg<Variadic<Graph_State>, "", [MemRead, MemWrite]>;

class Adamw_ListLikeScale<string name> : TypesMatchWith<
    name # " has the type of the scale", "scale", name, "$_self",
    "[](::mlir::Type one, ::mlir::TypeRange all) {"
    "  return ::llvm::all_of(all, [&](::mlir::Type each) { return each == one; }); }">;

class Adamw_OptionLikeScale<string option>
    : OptionalTypesMatchWith<option # " has the type of the scale", "scale", option, "$_self">;

def Graph_AdamwOp : Graph_Op<"adamw", [AttrSizedOperandSegments, Adamw_ListLikeScale<"lr">,
    Adamw_ListLikeScale<"eta">, Adamw_ListLikeScale<"decay">, Adamw_OptionLikeScale<"beta1">,
    Adamw_OptionLikeScale<"beta2">, Adamw_OptionLikeScale<"epsilon">,
    Adamw_OptionLikeScale<"clip">]> {
  let summary = "a step of AdamW on any number of tensors";
  let description = [{
    Updates each of the `weights`, with its gradient `g` and its moments `m` and `v`, in place:

    ```text
    h = scale * g, clamped to [-clip, clip] if clip >= 0
    m = beta1 * m + (1 - beta1) * h
    v = beta2 * v + (1 - beta2) * h * h
    w = w - eta * (lr * m / (sqrt(v) + epsilon) + decay * w)
    ```

    - If `scale` is zero or not finite, nothing changes. The device makes that test. A NaN in a
      gradient is not tested for, and passes the clamp.
    - `lr`, `eta` and `decay` each have one value, or one for each of the weights. The defaults are
      `decay` 0, `beta1` 0.9, `beta2` 0.999, `epsilon` 1e-8 and no `clip`. All these numbers have
      the type at the end, f32 or f64.
    - A gradient has the shape and element type of its weights. One that is row-sparse updates only
      its stored rows, of the moments too.
    - Weights in f16 or bf16 have moments in f32, and each has a master copy in f32, listed in
      `masters` in their order. The master is updated, and the weights become its rounded value.

    There is no bias correction. For step `t` of `torch.optim.AdamW(lr=a, eps=e, weight_decay=d)`,
    let `c1 = 1 - beta1^t` and `c2 = 1 - beta2^t`. Pass `eta = 1`, `lr = a * sqrt(c2) / c1`,
    `epsilon = e * sqrt(c2)` and `decay = a * d`.

    ```mlir
    graph.adamw weights(%w : !graph.state<?x64xf32>) gradients(%g : !graph.rsp<?x64xf32>)
                m(%m : !graph.state<?x64xf32>) v(%v : !graph.state<?x64xf32>)
                scale %scale lr(%lr) eta(%eta) decay(%decay) clip %clip : f32
    ```
  }];
  let arguments = (ins Adamw_States:$weights, Variadic<Graph_DenseOrRowSparse>:$gradients,
                       Adamw_States:$m, Adamw_States:$v, Adamw_States:$masters,
                       Graph_WideFloat:$scale, Variadic<Graph_WideFloat>:$lr,
                       Variadic<Graph_WideFloat>:$eta, Variadic<Graph_WideFloat>:$decay,
                       Optional<Graph_WideFloat>:$beta1, Optional<Graph_WideFloat>:$beta2,
                       Optional<Graph_WideFloat>:$epsilon, Optional<Graph_WideFloat>:$clip);
  let assemblyFormat = [{
    `weights` `(` $weights `:` type($weights) `)` `gradients` `(` $gradients `:` type($gradients) `)`
    `m` `(` $m `:` type($m) `)` `v` `(` $v `:` type($v) `)`
    `scale` $scale `lr` `(` $lr `)` `eta` `(` $eta `)`
    oilist(`masters` `(` $masters `:` type($masters) `)` | `decay` `(` $decay `)` | `beta1` $beta1
           | `beta2` $beta2 | `epsilon` $epsilon | `clip` $clip)
    attr-dict `:` type($scale)
  }];
  let extraClassDeclaration = [{
    /// The states of each of the weights: they, their moments, and their master if they have one.
    ::llvm::SmallVector<::llvm::SmallVector<::mlir::Value, 4>> getGroups();
  }];
  let hasVerifier = 1;
}
