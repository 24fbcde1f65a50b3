#include "tools/formats/SafetensorsHeader.h"

#include "tools/formats/Error.h"
#include "tools/formats/Limits.h"

#include <nlohmann/json.hpp>

#include <set>

namespace sluice::formats {
namespace {

/// Takes the header token by token, so that memory goes only to what is well formed.
class HeaderReader : public nlohmann::json::json_sax_t {
public:
  std::map<std::string, TensorEntry> entries;

  bool start_object(size_t /*count*/) override {
    expect(depth < Depth::Fields);
    depth = depth == Depth::Outside ? Depth::Names : Depth::Fields;
    return true;
  }

  bool key(std::string &text) override {
    if (depth == Depth::Names) {
      name = text;
      fields.clear();
      entry = {};
    } else if (!isMetadata()) {
      field = text;
      expect((field == "dtype" || field == "shape" || field == "data_offsets") &&
             fields.insert(field).second);
    }
    return true;
  }

  bool string(std::string &text) override {
    entry.dtype = text;
    return expect(depth == Depth::Fields && (isMetadata() || field == "dtype"));
  }

  bool start_array(size_t /*count*/) override {
    expect(depth == Depth::Fields && !isMetadata() && field != "dtype");
    depth = Depth::List;
    list.clear();
    return true;
  }

  bool number_unsigned(uint64_t number) override {
    expect(depth == Depth::List && number <= INT64_MAX);
    if (list.size() == maxRank)
      fail("the tensor {} has more than {} axes", excerpt(name), maxRank);
    list.push_back(static_cast<int64_t>(number));
    return true;
  }

  bool end_array() override {
    depth = Depth::Fields;
    if (field == "shape") {
      entry.shape = list;
    } else if (expect(list.size() == 2 && list[0] <= list[1])) {
      entry.begin = list[0];
      entry.end = list[1];
    }
    return true;
  }

  bool end_object() override {
    if (depth == Depth::Fields && !isMetadata() && expect(fields.size() == 3) &&
        !entries.emplace(name, entry).second)
      fail("two tensors are named {}", excerpt(name));
    depth = Depth::Names;
    return true;
  }

  bool null() override { return expect(depth == Depth::Names && isMetadata()); }
  bool boolean(bool /*truth*/) override { return expect(false); }
  bool number_integer(int64_t /*number*/) override { return expect(false); }
  bool number_float(double /*number*/, const std::string & /*text*/) override {
    return expect(false);
  }
  bool binary(binary_t & /*bytes*/) override { return expect(false); }

  bool parse_error(size_t position, const std::string & /*token*/,
                   const nlohmann::json::exception & /*error*/) override {
    fail("the safetensors header is not JSON: byte {} is wrong", position);
  }

private:
  enum class Depth { Outside, Names, Fields, List };

  bool isMetadata() const { return name == "__metadata__"; }

  bool expect(bool isRight) const {
    if (!isRight)
      fail("the safetensors header's entry {} must hold {}", excerpt(name),
           isMetadata() ? "only strings" : "a dtype, a shape and two ascending data_offsets");
    return true;
  }

  Depth depth = Depth::Outside;
  std::string name, field;
  std::set<std::string> fields;
  TensorEntry entry;
  Shape list;
};

} // namespace

std::map<std::string, TensorEntry> parseSafetensorsHeader(std::string_view json) {
  HeaderReader reader;
  nlohmann::json::sax_parse(json, &reader);
  return std::move(reader.entries);
}

} // namespace sluice::formats
