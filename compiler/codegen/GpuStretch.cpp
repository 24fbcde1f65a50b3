#include "compiler/codegen/GpuStretch.h"

#include "compiler/codegen/Accesses.h"

#include <mlir/Dialect/LLVMIR/NVVMDialect.h>

using namespace mlir;

namespace sluice::codegen {

static constexpr int64_t vectorBytes = format::vectorAlignment;

Stretch::Stretch(GpuThread &thread, Value buffer, Value shared, Value first, Value count)
    : thread(thread), builder(thread.builder), shared(shared),
      global(thread.globalAddressOf(buffer, thread.mul(first, bytesOf(buffer)))),
      bytes(thread.mul(thread.narrow(count), bytesOf(buffer))),
      wholeBytes(thread.mask(bytes, -vectorBytes)),
      id(thread.narrow(thread.add(thread.mul(thread.y, thread.blockWidth), thread.x))) {}

Value Stretch::at(Value pointer, Value byte) {
  return addressOf(builder, pointer, thread.widen(byte), 1);
}

void Stretch::forEachVector(function_ref<void(Value)> body) {
  Value threads = thread.narrow(thread.mul(thread.blockWidth, thread.blockHeight));
  thread.repeat(thread.mul(id, vectorBytes), wholeBytes, thread.mul(threads, vectorBytes), body);
}

void Stretch::moveRest(Value target, Value source) {
  Value byte = thread.add(wholeBytes, id);
  thread.onlyIf(thread.below(byte, bytes), [&] {
    storeTo(builder, at(target, byte), loadFrom(builder, at(source, byte), builder.getI8Type()));
  });
}

void Stretch::startLoading() {
  forEachVector([&](Value byte) {
    NVVM::CpAsyncOp::create(builder, at(shared, byte), at(global, byte), vectorBytes,
                            NVVM::LoadCacheModifierKind::CG, /*cpSize=*/Value());
  });
  moveRest(shared, global);
}

void Stretch::finishLoading(GpuThread &thread) {
  NVVM::CpAsyncCommitGroupOp::create(thread.builder);
  NVVM::CpAsyncWaitGroupOp::create(thread.builder, 0);
  thread.barrier();
}

void Stretch::store() {
  forEachVector([&](Value byte) {
    storeTo(builder, at(global, byte),
            loadFrom(builder, at(shared, byte), vectorOf(builder.getI32Type(), 4)));
  });
  moveRest(global, shared);
}

} // namespace sluice::codegen
