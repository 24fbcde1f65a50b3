#include "compiler/explain/Reports.h"
#include "dialects/stream/Places.h"

#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/JSON.h>

namespace sluice::explain {
namespace {

namespace json = llvm::json;

template <typename Item, typename Encode>
json::Array encodeAll(const std::vector<Item> &items, Encode encode) {
  json::Array array;
  for (const Item &item : items)
    array.push_back(encode(item));
  return array;
}

json::Value encodePosition(const Position &position) {
  if (position.line == 0)
    return nullptr;
  return json::Object{
      {"file", position.file}, {"line", position.line}, {"column", position.column}};
}

json::Object encodeReason(const Reason &reason) {
  return json::Object{{"location", encodePosition(reason.position)},
                      {"cause", reason.cause},
                      {"remedy", reason.remedy}};
}

json::Value encodeSync(const HostSync &sync) {
  json::Object encoded = encodeReason(sync.reason);
  encoded["in_loop"] = sync.isInLoop;
  encoded["shared_with"] = encodeAll(sync.otherReasons, encodeReason);
  return encoded;
}

json::Value encodeSize(const DynamicSize &size) {
  return json::Object{{"location", encodePosition(size.position)},
                      {"capacity", size.capacity},
                      {"read_back", size.isReadBack}};
}

json::Value encodeBuffer(const Buffer &buffer) {
  return json::Object{{"location", encodePosition(buffer.position)},
                      {"role", buffer.role()},
                      {"device", buffer.device},
                      {"bytes", buffer.bytes}};
}

json::Value encodeStep(const Step &step) {
  json::Object object{{"kind", nameOf(step.kind)},
                      {"stream", stream::streamName(step.stream)},
                      {"location", encodePosition(step.position)}};
  if (!step.detail.empty())
    object["detail"] = step.detail;
  if (!step.events.empty())
    object["events"] = json::Array(step.events);
  for (const Part &part : step.parts)
    object[part.name] = encodeAll(part.steps, encodeStep);
  return object;
}

} // namespace

std::string toJson(const Explanation &explanation) {
  json::Value report = json::Object{{"name", explanation.name},
                                    {"host_syncs", encodeAll(explanation.syncs, encodeSync)},
                                    {"sizes", encodeAll(explanation.sizes, encodeSize)},
                                    {"kernels", explanation.kernels},
                                    {"streams", encodeAll(explanation.streams, stream::streamName)},
                                    {"waits", explanation.waits},
                                    {"peak_bytes", explanation.peakBytes},
                                    {"buffers", encodeAll(explanation.buffers, encodeBuffer)},
                                    {"schedule", encodeAll(explanation.steps, encodeStep)}};
  return llvm::formatv("{0:2}\n", report).str();
}

} // namespace sluice::explain
