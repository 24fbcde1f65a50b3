#pragma once

#include "compiler/builder/Operands.h"
#include "compiler/onnx/onnx.pb-c.h"

#include <memory>
#include <span>

namespace sluice::onnx {

using namespace builder;

using AttributeProto = Onnx__AttributeProto;
using GraphProto = Onnx__GraphProto;
using ModelProto = Onnx__ModelProto;
using NodeProto = Onnx__NodeProto;
using TensorProto = Onnx__TensorProto;
using ValueInfoProto = Onnx__ValueInfoProto;

/// The model has a graph.
std::shared_ptr<const ModelProto> parseModel(std::string_view bytes);

/// A string field, which may be absent.
inline std::string stringOf(const char *field) { return field ? field : ""; }
/// With its unprintable bytes escaped.
std::string printable(std::string_view name);
inline std::string quote(std::string_view name) { return "'" + printable(name) + "'"; }

/// Fails for more axes than the input language takes.
void requireRank(size_t rank);
/// Fails for a type that Sluice lacks.
DType elementType(int64_t code);
/// Nothing unless it is a tensor whose rank is declared.
std::optional<Shape> declaredShape(const ValueInfoProto &info);

} // namespace sluice::onnx
