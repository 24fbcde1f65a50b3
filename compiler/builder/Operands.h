#pragma once

#include "compiler/builder/Writer.h"

// Each function here fails unless an operand is what an op needs, and gives it in the form that the
// op takes. `role` names the operand in the message.

namespace sluice::builder {

/// The dtypes from `first` to `last`.
struct DTypes {
  DType first, last;
  std::string_view name;

  bool has(DType dtype) const { return first <= dtype && dtype <= last; }
};

inline constexpr DTypes anyDType{DType::Bool, DType::Complex128, "of any type"},
    bools{DType::Bool, DType::Bool, "bool"}, integers{DType::Int8, DType::Int64, "integers"},
    boolsAndIntegers{DType::Bool, DType::Int64, "bools or integers"},
    reals{DType::Bool, DType::Float64, "real"},
    realNumbers{DType::Int8, DType::Float64, "integers or floats"},
    numbers{DType::Int8, DType::Complex128, "numbers"},
    floats{DType::Float16, DType::Float64, "floats"},
    wideFloats{DType::Float32, DType::Float64, "float32 or float64"},
    complexes{DType::Complex64, DType::Complex128, "complex"};

struct Ranks {
  int64_t least = 0, most = INT64_MAX;
};

void require(DType dtype, std::string_view role, const DTypes &dtypes);
void require(const Value &x, std::string_view role, const DTypes &dtypes, Ranks ranks = {});

/// Any value; a state is read.
Value contents(Writer &w, const Value &x);
/// A state is read, and a weak scalar stays weak.
Value dense(Writer &w, const Value &x, std::string_view role, const DTypes &dtypes = anyDType,
            Ranks ranks = {});
Value denseOrRowSparse(Writer &w, const Value &x, std::string_view role,
                       const DTypes &dtypes = anyDType, Ranks ranks = {});
Value storedAs(Storage storage, Writer &w, const Value &x, std::string_view role,
               const DTypes &dtypes = anyDType, Ranks ranks = {});
/// A dense array or a state, which is not read.
Value updatable(Writer &w, const Value &x, Ranks ranks = {});
/// Of Int32 or Int64.
Value indexArrayOf(Writer &w, const Value &x, std::string_view role, Ranks ranks = {});
Value scalarOf(Writer &w, const Value &x, std::string_view role, DType dtype);
/// A weak integer.
Value indexOf(Writer &w, const Value &x, std::string_view role);
/// A weak integer that is not a negative literal.
Value sizeOf(Writer &w, const Value &x, std::string_view role);
Values sizesOf(Writer &w, const Values &shape);
/// Fails for an integer literal that the type cannot hold.
void requireFits(const Value &x, DType dtype);
bool fits(int64_t number, DType dtype);

/// Counted from the front.
int64_t axisOf(int64_t axis, int64_t rank);
/// Distinct, and counted from the front. All axes, if none are given.
Axes distinctAxes(const std::optional<Axes> &axes, int64_t rank);

bool mayEqual(int64_t left, int64_t right);
/// What is known of a shape that must be both.
Shape requireShape(const Value &x, std::string_view role, Shape expected);
Shape broadcastShapes(const Values &operands);
void requireBroadcast(const Value &x, const Shape &shape);

} // namespace sluice::builder
