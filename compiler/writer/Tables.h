#pragma once

#include "compiler/writer/Serialize.h"
#include "dialects/stream/Stream.h"

namespace sluice {

format::ElementType elementTypeOf(mlir::Type type);

/// A program's lists of sizes, buffers and checks. Each value of the plan gets its entry when it is
/// first asked for, after the entries that it refers to.
class Tables {
public:
  explicit Tables(format::ProgramT &program) : program(program) {}

  uint32_t size(mlir::Value value);
  /// The size of `elements` elements of `buffer`, in bytes.
  uint32_t bytes(mlir::Value buffer, mlir::Value elements);
  format::Extent extent(mlir::Value value);
  uint32_t buffer(mlir::Value value);
  /// -1 for null.
  int32_t optionalBuffer(mlir::Value value);

  void addArgumentSize(mlir::Value value, uint32_t argument, uint32_t axis);
  void addArgumentBuffer(mlir::Value value, uint32_t argument, uint32_t part);
  uint32_t addCheck(llvm::StringRef message, mlir::Location location);

  Constants constants;

private:
  uint32_t addSize(format::SizeT size);
  format::SizeT describeSize(mlir::Operation *op);
  format::BufferT describeBuffer(mlir::Operation *op);

  format::ProgramT &program;
  llvm::DenseMap<mlir::Value, uint32_t> indices;
};

/// Adds a table to one of a program's lists, and returns its position.
template <typename Table>
uint32_t append(std::vector<std::unique_ptr<Table>> &list, Table table) {
  list.push_back(std::make_unique<Table>(std::move(table)));
  return list.size() - 1;
}

} // namespace sluice
