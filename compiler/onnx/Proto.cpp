#include "compiler/onnx/Proto.h"

#include "compiler/Limits.h"

#include <array>
#include <cstdlib>

namespace sluice::onnx {
namespace {

/// The parser recurses into each nested message with no limit of its own, but allocates for each.
/// So refusing memory far down the stack ends it in good order.
void *allocateNear(void *firstFrame, size_t bytes) {
  constexpr intptr_t stackLimit = 128 << 10;
  intptr_t depth = reinterpret_cast<intptr_t>(firstFrame) -
                   reinterpret_cast<intptr_t>(__builtin_frame_address(0));
  return depth > stackLimit ? nullptr : std::malloc(bytes);
}

struct ElementType {
  std::string_view name;
  std::optional<DType> dtype = {};
};

/// By their codes.
constexpr std::array<ElementType, 27> elementTypes{{
    {"undefined"},
    {"float", DType::Float32},
    {"uint8", DType::UInt8},
    {"int8", DType::Int8},
    {"uint16"},
    {"int16"},
    {"int32", DType::Int32},
    {"int64", DType::Int64},
    {"string"},
    {"bool", DType::Bool},
    {"float16", DType::Float16},
    {"double", DType::Float64},
    {"uint32"},
    {"uint64"},
    {"complex64", DType::Complex64},
    {"complex128", DType::Complex128},
    {"bfloat16", DType::BFloat16},
    {"float8e4m3fn"},
    {"float8e4m3fnuz"},
    {"float8e5m2"},
    {"float8e5m2fnuz"},
    {"uint4"},
    {"int4"},
    {"float4e2m1"},
    {"float8e8m0"},
    {"uint2"},
    {"int2"},
}};

} // namespace

std::shared_ptr<const ModelProto> parseModel(std::string_view bytes) {
  if (bytes.size() > INT32_MAX)
    fail("an ONNX file holds at most 2 GiB");
  ProtobufCAllocator allocator{allocateNear, [](void *, void *memory) { std::free(memory); },
                               __builtin_frame_address(0)};
  ModelProto *parsed = onnx__model_proto__unpack(&allocator, bytes.size(),
                                                 reinterpret_cast<const uint8_t *>(bytes.data()));
  if (!parsed)
    fail("not an ONNX model, or a damaged one");
  std::shared_ptr<const ModelProto> model(
      parsed, [](ModelProto *all) { onnx__model_proto__free_unpacked(all, nullptr); });
  if (!model->graph)
    fail("not an ONNX model: it has no graph");
  return model;
}

std::string printable(std::string_view name) {
  std::string escaped = mlirString(name);
  return escaped.substr(1, escaped.size() - 2);
}

void requireRank(size_t rank) {
  if (rank > maxRank)
    fail("a tensor may have at most {} axes, got {}", maxRank, rank);
}

DType elementType(int64_t code) {
  if (code < 0 || code >= std::ssize(elementTypes))
    fail("Sluice lacks the element type with the code {}", code);
  if (!elementTypes[code].dtype)
    fail("Sluice lacks the element type {}", elementTypes[code].name);
  return *elementTypes[code].dtype;
}

std::optional<Shape> declaredShape(const ValueInfoProto &info) {
  if (!info.type || info.type->value_case != ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE ||
      !info.type->tensor_type->shape)
    return std::nullopt;
  const Onnx__TensorShapeProto &declared = *info.type->tensor_type->shape;
  requireRank(declared.n_dim);
  Shape shape;
  for (const auto *size : std::span(declared.dim, declared.n_dim)) {
    bool isNumber = size->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE;
    shape.push_back(isNumber && size->dim_value >= 0 ? size->dim_value : dynamic);
  }
  return shape;
}

} // namespace sluice::onnx
