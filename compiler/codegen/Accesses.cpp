#include "compiler/codegen/Accesses.h"

#include "passes/lowering/Elements.h"
#include "runtime/format/KernelContract.h"
#include "runtime/library/ErrorRecord.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Complex/IR/Complex.h>
#include <mlir/Dialect/LLVMIR/LLVMDialect.h>

using namespace mlir;

namespace sluice::codegen {
namespace {

/// A bool takes a byte.
Type inMemory(Type element) {
  return element.isInteger(1) ? IntegerType::get(element.getContext(), 8) : element;
}

/// Vectors of bytes travel as one integer, since NVPTX in LLVM 22 drops masks when it packs them.
Type accessTypeOf(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  if (!vector || !inMemory(vector.getElementType()).isInteger(8))
    return inMemory(type);
  return IntegerType::get(type.getContext(), 8 * vector.getNumElements());
}

/// A caller's complex numbers may be aligned to their parts only.
unsigned alignmentOf(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  unsigned bytes = inMemory(realTypeOf(getElementTypeOrSelf(type))).getIntOrFloatBitWidth() / 8;
  return vector ? std::min<unsigned>(bytes * vector.getNumElements(), format::vectorAlignment)
                : bytes;
}

Value integer(Emitter &builder, Type type, int64_t number) {
  return arith::ConstantIntOp::create(builder, type, number);
}

Value unpack(Emitter &builder, Value bits, Type type) {
  if (bits.getType() == type)
    return bits;
  auto vector = dyn_cast<VectorType>(type);
  if (!vector)
    return arith::CmpIOp::create(builder, arith::CmpIPredicate::ne, bits,
                                 integer(builder, bits.getType(), 0));
  Values elements;
  for (int64_t lane = 0; lane < vector.getNumElements(); ++lane) {
    Value shifted =
        arith::ShRUIOp::create(builder, bits, integer(builder, bits.getType(), 8 * lane));
    Value byte = arith::TruncIOp::create(builder, builder.getI8Type(), shifted);
    elements.push_back(unpack(builder, byte, vector.getElementType()));
  }
  return joinElements(builder, elements);
}

Value pack(Emitter &builder, Value value) {
  Type type = accessTypeOf(value.getType());
  if (type == value.getType())
    return value;
  auto vector = dyn_cast<VectorType>(value.getType());
  if (!vector)
    return arith::ExtUIOp::create(builder, type, value);
  Value bits = integer(builder, type, 0);
  for (auto [lane, element] :
       llvm::enumerate(splitElements(builder, value, vector.getElementType()))) {
    Value wide = arith::ExtUIOp::create(builder, type, element);
    Value shifted = arith::ShLIOp::create(builder, wide, integer(builder, type, 8 * lane));
    bits = arith::OrIOp::create(builder, bits, shifted);
  }
  return bits;
}

Value toWord(Emitter &builder, Value index) {
  return arith::IndexCastOp::create(builder, builder.getI64Type(), index);
}

Value addressOf(Emitter &builder, Value buffer, Value offset) {
  return codegen::addressOf(builder, pointerTo(builder, buffer), offset,
                            stream::typeOf(buffer).getElementBytes());
}

void lowerLoad(stream::LoadOp op) {
  Emitter builder(op.getLoc(), op);
  Value address = addressOf(builder, op.getBuffer(), op.getOffset());
  op.replaceAllUsesWith(loadFrom(builder, address, op.getType()));
  op.erase();
}

void lowerStore(stream::StoreOp op) {
  Emitter builder(op.getLoc(), op);
  storeTo(builder, addressOf(builder, op.getBuffer(), op.getOffset()), op.getValue());
  op.erase();
}

void lowerCheck(stream::CheckOp op) {
  Emitter builder(op.getLoc(), op);
  Value failed = arith::XOrIOp::create(builder, op.getCondition(),
                                       arith::ConstantIntOp::create(builder, 1, 1));
  builder.setInsertionPointToStart(
      scf::IfOp::create(builder, failed, /*withElseRegion=*/false).thenBlock());
  auto constant = [&](uint64_t bits) -> Value {
    return arith::ConstantIntOp::create(builder, static_cast<int64_t>(bits), 64);
  };
  auto raise = [&](int64_t word, Value value) {
    Value address = addressOf(builder, op.getErrors(), indexConstant(builder, word));
    LLVM::AtomicRMWOp::create(builder, LLVM::AtomicBinOp::umax, address, value,
                              LLVM::AtomicOrdering::monotonic);
  };
  auto encode = [&](Value number) -> Value {
    return arith::XOrIOp::create(builder, toWord(builder, number), constant(error_record::signBit));
  };
  raise(error_record::valueWord(op.getCheck()), encode(op.getValue()));
  raise(error_record::limitWord(op.getCheck()), encode(op.getLimit()));
  raise(0, constant(error_record::encodeCheck(op.getCheck())));
  op.erase();
}

} // namespace

VectorType vectorOf(Type element, unsigned elements) {
  return VectorType::get(isa<ComplexType>(element) ? 2 * elements : elements, realTypeOf(element));
}

Value joinElements(Emitter &builder, ValueRange elements) {
  Value vector =
      LLVM::PoisonOp::create(builder, vectorOf(elements.front().getType(), elements.size()));
  int64_t next = 0;
  auto append = [&](Value part) {
    vector = LLVM::InsertElementOp::create(builder, vector, part,
                                           integer(builder, builder.getI32Type(), next++));
  };
  for (Value element : elements) {
    if (isa<ComplexType>(element.getType())) {
      append(complex::ReOp::create(builder, element));
      append(complex::ImOp::create(builder, element));
    } else {
      append(element);
    }
  }
  return vector;
}

Values splitElements(Emitter &builder, Value vector, Type element) {
  int64_t next = 0;
  auto take = [&]() -> Value {
    return LLVM::ExtractElementOp::create(builder, vector,
                                          integer(builder, builder.getI32Type(), next++));
  };
  Values elements;
  while (next < cast<VectorType>(vector.getType()).getNumElements()) {
    Value first = take();
    elements.push_back(isa<ComplexType>(element)
                           ? complex::CreateOp::create(builder, element, first, take())
                           : first);
  }
  return elements;
}

Value pointerTo(Emitter &builder, Value buffer) {
  Type pointer = builder.getType<LLVM::LLVMPointerType>();
  return UnrealizedConversionCastOp::create(builder, pointer, buffer).getResult(0);
}

Value addressOf(Emitter &builder, Value pointer, Value offset, int64_t elementBytes) {
  return LLVM::GEPOp::create(builder, pointer.getType(),
                             LLVM::LLVMArrayType::get(builder.getI8Type(), elementBytes), pointer,
                             offset.getType().isIndex() ? toWord(builder, offset) : offset);
}

Value loadFrom(Emitter &builder, Value address, Type type) {
  bool isComplex = isa<ComplexType>(type);
  Type accessed = isComplex ? vectorOf(type, 1) : accessTypeOf(type);
  Value bits = LLVM::LoadOp::create(builder, accessed, address, alignmentOf(type));
  return isComplex ? splitElements(builder, bits, type).front() : unpack(builder, bits, type);
}

void storeTo(Emitter &builder, Value address, Value value) {
  Value bits =
      isa<ComplexType>(value.getType()) ? joinElements(builder, value) : pack(builder, value);
  LLVM::StoreOp::create(builder, bits, address, alignmentOf(value.getType()));
}

void lowerAccesses(func::FuncOp function) {
  function.walk(lowerLoad);
  function.walk(lowerStore);
  function.walk(lowerCheck);
  for (BlockArgument parameter : function.getArguments())
    if (isa<stream::BufferType>(parameter.getType()))
      parameter.setType(LLVM::LLVMPointerType::get(function.getContext()));
  function.walk([](UnrealizedConversionCastOp cast) {
    cast.replaceAllUsesWith(cast.getInputs());
    cast.erase();
  });
  function.setType(FunctionType::get(function.getContext(), function.front().getArgumentTypes(),
                                     function.getResultTypes()));
}

} // namespace sluice::codegen
