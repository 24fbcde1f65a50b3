#include "tools/formats/Npz.h"

#include "tools/formats/Coordinates.h"
#include "tools/formats/ElementConversion.h"
#include "tools/formats/Error.h"
#include "tools/formats/Limits.h"
#include "tools/formats/Npy.h"
#include "tools/formats/Zip.h"

#include <algorithm>
#include <functional>

namespace sluice::formats {
namespace {

using Indices = std::vector<int64_t>;

std::string memberName(std::string_view array) { return fmt::format("{}.npy", array); }

auto readMember(const ZipReader &archive, std::string_view array, auto read) {
  return withContext("array " + excerpt(array), [&] {
    ByteStream stream = archive.open(memberName(array));
    return read(stream);
  });
}

Elements readVector(ByteStream &stream) {
  Value array = readNpy(stream);
  if (array.shape.size() != 1)
    fail("expected one axis, got the shape {}", describeShape(array.shape));
  return std::move(array.elements);
}

Indices readIntegers(ByteStream &stream) {
  return std::get<Indices>(convertElements(readVector(stream), ElementType::I64));
}

Shape readShape(ByteStream &stream) {
  Shape shape = readIntegers(stream);
  if (shape.empty() || std::ranges::min(shape) < 0)
    fail("expected one or more sizes, none of them negative");
  if (shape.size() > maxRank)
    fail("the value has more than {} axes", maxRank);
  return shape;
}

/// Reads `count` indices into an axis of size `limit`.
Indices readIndices(const ZipReader &archive, std::string_view array, size_t count, int64_t limit) {
  return readMember(archive, array, [&](ByteStream &stream) {
    Indices indices = readIntegers(stream);
    if (indices.size() != count)
      fail("expected {} indices to match the stored data, got {}", count, indices.size());
    for (int64_t index : indices)
      if (index < 0 || index >= limit)
        fail("index {} is out of range [0, {})", index, limit);
    return indices;
  });
}

/// The index of each of `count` entries along the compressed axis, which has size `limit`.
Indices expandOffsets(const ZipReader &archive, size_t count, int64_t limit) {
  return readMember(archive, "indptr", [&](ByteStream &stream) {
    Indices offsets = readIntegers(stream);
    if (std::ssize(offsets) - 1 != limit)
      fail("expected {} + 1 offsets, got {}", limit, offsets.size());
    if (offsets.front() != 0 || std::cmp_not_equal(offsets.back(), count))
      fail("offsets must run from 0 to the {} stored entries, got {} to {}", count, offsets.front(),
           offsets.back());
    if (auto drop = std::ranges::is_sorted_until(offsets); drop != offsets.end())
      fail("offsets must not decrease, got {} after {}", drop[0], drop[-1]);
    Indices indices(count);
    for (int64_t i = 0; i < limit; ++i)
      std::fill(indices.begin() + offsets[i], indices.begin() + offsets[i + 1], i);
    return indices;
  });
}

Value readMatrix(const ZipReader &archive, std::string_view format, const Shape &shape) {
  if (shape.size() != 2)
    fail("a sparse matrix must have 2 axes, got {}", shape.size());
  Elements elements = readMember(archive, "data", readVector);
  size_t count = countOf(elements);
  Indices rows, columns;
  if (format == "csr") {
    rows = expandOffsets(archive, count, shape[0]);
    columns = readIndices(archive, "indices", count, shape[1]);
  } else if (format == "csc") {
    rows = readIndices(archive, "indices", count, shape[0]);
    columns = expandOffsets(archive, count, shape[1]);
  } else {
    rows = readIndices(archive, "row", count, shape[0]);
    columns = readIndices(archive, "col", count, shape[1]);
  }
  return assembleCsr({shape, std::move(rows), std::move(columns), std::move(elements)});
}

Value readRowSparse(const ZipReader &archive, const Shape &shape) {
  Value rows = readMember(archive, "values", readNpy);
  if (rows.shape.size() != shape.size() ||
      !std::equal(shape.begin() + 1, shape.end(), rows.shape.begin() + 1))
    fail("array 'values': its shape {} does not hold rows of the shape {}",
         describeShape(rows.shape), describeShape(shape));
  Indices ids = readIndices(archive, "ids", rows.shape[0], shape[0]);
  if (auto id = std::ranges::adjacent_find(ids, std::greater_equal()); id != ids.end())
    fail("array 'ids': ids must ascend, got {} after {}", id[1], id[0]);
  return {Storage::RowSparse, shape, std::move(rows.elements), std::move(ids)};
}

Value readSparse(const ZipReader &archive) {
  std::string format = readMember(archive, "format", readNpyText);
  if (format != "csr" && format != "csc" && format != "coo" && format != "rsp")
    fail("the sparse format {} is not supported; save the matrix as CSR, CSC or COO",
         excerpt(format));
  Shape shape = readMember(archive, "shape", readShape);
  return format == "rsp" ? readRowSparse(archive, shape) : readMatrix(archive, format, shape);
}

ZipMember arrayMember(std::string_view array, const Elements &elements, const Shape &shape) {
  std::string content = npyHeaderFor(elements, shape);
  content += bytesOf(elements);
  return {memberName(array), std::move(content)};
}

ZipMember integersMember(std::string_view array, const Indices &integers) {
  return arrayMember(array, integers, {std::ssize(integers)});
}

} // namespace

NamedValues readNpz(ByteStream &stream, const Choice &choose) {
  ZipReader archive(stream);
  NamedValues values;
  if (archive.contains(memberName("format")) && archive.contains(memberName("shape"))) {
    values[""] = readSparse(archive);
    return values;
  }
  constexpr std::string_view suffix = ".npy";
  Names all;
  for (const std::string &name : archive.names())
    if (name.ends_with(suffix) && name != suffix)
      all.insert(name.substr(0, name.size() - suffix.size()));
  if (all.empty())
    fail("the zip archive holds no .npy array; save a PyTorch checkpoint as safetensors");
  for (const std::string &name : choose(all))
    values[name] = readMember(archive, name, readNpy);
  return values;
}

std::string encodeNpz(const Value &value) {
  bool isCsr = value.storage == Storage::Csr;
  std::vector<ZipMember> members;
  members.push_back({memberName("format"), encodeNpyText(isCsr ? "csr" : "rsp")});
  members.push_back(integersMember("shape", value.shape));
  members.push_back(integersMember(isCsr ? "indices" : "ids", value.indices));
  if (isCsr)
    members.push_back(integersMember("indptr", value.offsets));
  members.push_back(arrayMember(isCsr ? "data" : "values", value.elements, value.storedShape()));
  return encodeZip(members);
}

} // namespace sluice::formats
