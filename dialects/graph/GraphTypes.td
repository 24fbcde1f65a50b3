#ifndef SLUICE_GRAPH_TYPES
#define SLUICE_GRAPH_TYPES

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"

def Graph_Dialect : Dialect {
  let name = "graph";
  let cppNamespace = "::sluice::graph";
  let summary = "What upstream MLIR lacks for sparse programs";
  let description = [{
    Sparse types, state that is updated in place, and ops whose result sizes depend on the data.
    Dense math comes from `arith`, `math`, `linalg` and `tensor`.

    Ops, and the arguments and results of the entry function, may be placed with `graph.host` or
    with `graph.device = N`. Arguments and results may be named with `graph.name`. A CSR argument
    may give the type of its columns and offsets, i32 or i64, with `graph.index_type`.
  }];
  let useDefaultTypePrinterParser = 1;
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
  let hasRegionResultAttrVerify = 1;
  let extraClassDeclaration = [{
    static constexpr ::llvm::StringLiteral nameAttribute = "graph.name";
    static constexpr ::llvm::StringLiteral hostAttribute = "graph.host";
    static constexpr ::llvm::StringLiteral deviceAttribute = "graph.device";
    static constexpr ::llvm::StringLiteral indexTypeAttribute = "graph.index_type";

  private:
    void addCallbackOps();
    void addConversionOps();
    void addDenseOps();
    void addDetectionOps();
    void addEmbeddingOps();
    void addFftOps();
    void addIndexingOps();
    void addKeyValueOps();
    void addOptimizerOps();
    void addRandomOps();
    void addSortingOps();
    void addSparseOps();
    void addStateOps();

  public:
  }];
}

// Each of these wraps the type of its dense value, and is spelled like it.
class Graph_ShapedType<string name, string typeMnemonic> : TypeDef<Graph_Dialect, name> {
  let mnemonic = typeMnemonic;
  let parameters = (ins "::mlir::RankedTensorType":$dense);
  let assemblyFormat = "`<` custom<Shape>($dense) `>`";
}

def Graph_Csr : Graph_ShapedType<"Csr", "csr"> {
  let summary = "a CSR matrix";
  let description = [{
    `!graph.csr<?x?xf32>` holds row offsets, and a column and a value for each stored entry.
    Columns may be unsorted and may repeat within a row; repeats add.
  }];
  let genVerifyDecl = 1;
}

def Graph_RowSparse : Graph_ShapedType<"RowSparse", "rsp"> {
  let summary = "a row-sparse tensor";
  let description = [{
    `!graph.rsp<?x64xf32>` holds some rows of a tensor, and their strictly ascending ids.
    The other rows are zero.
  }];
  let genVerifyDecl = 1;
}

def Graph_State : Graph_ShapedType<"State", "state"> {
  let summary = "a tensor that is updated in place";
  let description = [{
    `!graph.state<?xf32>` is an argument whose memory the program changes. Ops on it take effect
    in program order, and none does after a check has failed.
  }];
}

class Graph_Enum<string name, string summary, list<I32EnumAttrCase> cases>
    : I32EnumAttr<name, summary, cases> {
  let cppNamespace = "::sluice::graph";
}

def Graph_IndexMode : Graph_Enum<"IndexMode", "what an index out of range does", [
    I32EnumAttrCase<"Raise", 0, "raise">,
    I32EnumAttrCase<"Clip", 1, "clip">,
    I32EnumAttrCase<"Wrap", 2, "wrap">]>;

def Graph_ScatterKind : Graph_Enum<"ScatterKind", "how an update meets the element that is there", [
    I32EnumAttrCase<"Set", 0, "set">,
    I32EnumAttrCase<"Add", 1, "add">,
    I32EnumAttrCase<"Min", 2, "min">,
    I32EnumAttrCase<"Max", 3, "max">]>;

def Graph_Pooling : Graph_Enum<"Pooling", "how the rows of a bag become one", [
    I32EnumAttrCase<"Sum", 0, "sum">,
    I32EnumAttrCase<"Mean", 1, "mean">,
    I32EnumAttrCase<"Max", 2, "max">]>;

def Graph_FftNorm : Graph_Enum<"FftNorm", "which direction of a transform is scaled", [
    I32EnumAttrCase<"Backward", 0, "backward">,
    I32EnumAttrCase<"Ortho", 1, "ortho">,
    I32EnumAttrCase<"Forward", 2, "forward">]>;

#endif
