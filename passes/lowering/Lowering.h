#pragma once

#include "passes/analysis/Sizes.h"
#include "passes/kernels/Nests.h"

#include <llvm/Support/SaveAndRestore.h>
#include <mlir/Dialect/Func/IR/FuncOps.h>
#include <mlir/IR/IRMapping.h>

namespace sluice {

struct Tensor {
  mlir::Value buffer;
  Values shape;
  /// When set, every element is in [0, indexBound) or a check has already failed.
  mlir::Value indexBound = {};
  /// When set, the scalar that every element equals.
  mlir::Value fill = {};
};

struct SparseTensor {
  Values shape;
  Tensor values;
  Tensor indices;
  /// Only for CSR.
  Tensor offsets = {};
  /// Only for CSR: each row's columns ascend strictly, or a check has already failed.
  bool hasSortedColumns = false;
};

/// A library kernel, as in the runtime's table of signatures.
struct LibraryCall {
  llvm::StringRef kernel;
  Values reads;
  Values writes;
  Values extents;
  /// The messages of the checks that it makes.
  llvm::SmallVector<llvm::StringRef> checks = {};
};

inline constexpr llvm::StringLiteral indexOutOfRange =
    "index {value} is out of range for an axis of size {limit}";

/// The plan that one graph is being lowered into, and what each of the graph's values became.
class Lowering {
public:
  Lowering(mlir::func::FuncOp plan, bool isSpread);

  /// What has been emitted for reuse, and so holds only where it has run.
  struct Memo {
    /// The positions of a mask's nonzero elements.
    llvm::DenseMap<std::pair<mlir::Value, stream::Place>, Tensor> selections;
    llvm::DenseMap<std::pair<mlir::Value, stream::Place>, mlir::Value> replicas;
    llvm::DenseSet<std::pair<mlir::Value, mlir::Value>> equated;
    /// Scalars that serve as sizes, so that each is read back once.
    llvm::DenseMap<mlir::Value, mlir::Value> unbounded;
    /// The graph's CSR values that need no further check.
    llvm::DenseSet<mlir::Value> checkedMatrices;
  };

  /// Emits into a block of a branch or a loop, for as long as it lives.
  class Scope {
  public:
    Scope(Lowering &lowering, mlir::Block &block) : guard(lowering.builder), memo(lowering.memo) {
      lowering.builder.setInsertionPointToEnd(&block);
    }

  private:
    mlir::OpBuilder::InsertionGuard guard;
    llvm::SaveAndRestore<Memo> memo;
  };

  Emitter builder;
  Sizes sizes;
  mlir::IRMapping scalars;
  Memo memo;
  /// How messages refer to the sizes of arguments.
  llvm::DenseMap<mlir::Value, std::string> sizeNames;
  /// Where new buffers live and new commands run.
  stream::Place place = stream::Place::FirstDevice;
  /// Whether the plan has more than one place.
  const bool isSpread;
  /// Ops to erase at the end, since `sizes` may know values inside them. Inner ones come first.
  llvm::SmallVector<mlir::Operation *> abandoned;

  /// Later ops, checks and messages take their location and name from `op`.
  void enter(mlir::Operation *op);

  /// These give the copy at the current place, if one has been brought there.
  Tensor tensor(mlir::Value value) const { return nearest(tensors.at(value)); }
  SparseTensor sparseTensor(mlir::Value value) const;
  /// A tensor, or a scalar as one of rank 0.
  Tensor asTensor(mlir::Value value);
  /// The arrays of a value, where they were made. A scalar has none.
  llvm::SmallVector<Tensor> partsOf(mlir::Value value) const;

  /// Also holds the tensor to the static sizes in the value's type.
  void define(mlir::Value value, Tensor tensor);
  void define(mlir::Value value, SparseTensor tensor);
  /// The reverse of `asTensor`.
  void bind(mlir::Value value, const Tensor &tensor);

  Tensor allocate(mlir::Type element, mlir::ValueRange shape) {
    return allocate(element, shape, place);
  }
  Tensor allocate(mlir::Type element, mlir::ValueRange shape, stream::Place home);
  /// Copies the live elements, within one place or between a device and the host.
  void copy(const Tensor &source, mlir::Value target);
  Tensor bring(Tensor tensor, stream::Place home);
  void nest(mlir::ValueRange shape, llvm::function_ref<void(mlir::ValueRange point)> body) {
    buildNest(builder, place, shape, body);
  }
  /// `element` is the type that the graph gave the elements, which may be `index`.
  mlir::Value load(const Tensor &tensor, mlir::ValueRange point, mlir::Type element);
  void store(mlir::Value value, const Tensor &tensor, mlir::ValueRange point);
  Tensor generate(mlir::Type element, mlir::ValueRange shape,
                  llvm::function_ref<mlir::Value(mlir::ValueRange point)> elementAt);
  /// A tensor of rank 0.
  Tensor hold(mlir::Value scalar);

  void call(const LibraryCall &call);
  /// A call that changes a state, and so must not run after a failed check.
  void update(const LibraryCall &call);
  /// Calls the caller's function of this name. The tensors are on the host.
  void callBack(llvm::StringRef name, llvm::ArrayRef<Tensor> reads, llvm::ArrayRef<Tensor> writes);
  /// Holds the count that a library call writes; `countIn` then makes it a size.
  mlir::Value allocateCount();
  mlir::Value countIn(mlir::Value buffer, mlir::Value capacity);

  /// `message` may use {value} and {limit}.
  void check(mlir::Value condition, const llvm::Twine &message, mlir::Value value,
             mlir::Value limit);
  /// An index that is safe to load from, even on an empty axis.
  mlir::Value clamp(mlir::Value index, mlir::Value size);
  /// Likewise, but fails the step unless the index was in range.
  mlir::Value checkedIndex(mlir::Value index, mlir::Value size);
  /// Fails the step unless the sizes are equal. Returns one that is no larger than either.
  mlir::Value equate(mlir::Value left, mlir::Value right);
  /// Fails the step unless `value >= limit`. Returns whether that is sure to hold in the step:
  /// if it is proved, or tested before the step starts.
  bool requireAtLeast(mlir::Value value, mlir::Value limit, const llvm::Twine &message);
  /// Makes a size of any `index` scalar. If it is negative, fails the step and calls it `name`.
  mlir::Value toSize(mlir::Value scalar, llvm::StringRef name = "a size");

  bool hasChecks() const { return static_cast<bool>(errors); }
  /// Hands the error record to the host and clears it. Null when nothing is checked.
  mlir::Value reportErrors();

private:
  Tensor nearest(Tensor tensor) const;
  /// Whether a requirement on these can be tested before the call starts.
  bool isTestableAtOnce(mlir::ValueRange values);
  mlir::Value errorRecord();
  uint32_t addCheck(const llvm::Twine &message);
  stream::CallOp createCall(const LibraryCall &call, mlir::Value record);
  std::string describe(mlir::Value size, llvm::StringRef otherwise) const;

  mlir::Block &plan;
  std::string opName;
  llvm::DenseMap<mlir::Value, Tensor> tensors;
  llvm::DenseMap<mlir::Value, SparseTensor> sparse;
  /// The shape in which each buffer first stood for a value. A later value may see only a part of
  /// it, where a check of sizes fails, but one copy in another place serves them all.
  llvm::DenseMap<mlir::Value, Values> wholeShapes;
  stream::ErrorsOp errors;
  llvm::SmallVector<mlir::Attribute> messages;
  llvm::SmallVector<mlir::Attribute> places;
};

/// Buffers hold `index` as i64.
mlir::Type storageTypeOf(mlir::Type element);

mlir::Type elementOf(const Tensor &tensor);

/// Inside a nest: an element of an integer tensor, as an `index`.
mlir::Value loadIndex(const Tensor &tensor, mlir::ValueRange point, Lowering &lowering);

/// Inside a nest: an element, converted as by `graph.convert`.
mlir::Value loadAs(mlir::Type type, const Tensor &tensor, mlir::ValueRange point,
                   Lowering &lowering);

} // namespace sluice
