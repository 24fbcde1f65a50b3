#include "sluice/compiler.h"

#include "compiler/cache/CacheFile.h"
#include "compiler/cache/CacheKey.h"

#include <future>
#include <list>
#include <mutex>
#include <unordered_map>

namespace sluice {
namespace {

constexpr size_t mostBytesInMemory = size_t{256} << 20;

Compilation loadOrCompile(const std::filesystem::path &folder, const std::string &key,
                          std::string_view source, const CompileOptions &options) {
  if (folder.empty())
    return compile(source, options);
  if (std::optional<std::string> stored = cache::readEntry(folder, key))
    return {std::move(stored), ""};
  Compilation compilation = compile(source, options);
  // An entry holds no diagnostics, so a compile that had any is not stored.
  if (!compilation.output || !compilation.diagnostics.empty())
    return compilation;
  if (llvm::Error error = cache::writeEntry(folder, key, *compilation.output)) {
    std::string message = "cannot save to the compile cache in '" + folder.string() +
                          "': " + llvm::toString(std::move(error));
    compilation.log += "warning: " + message + "\n";
    compilation.diagnostics.push_back({.severity = Severity::Warning, .message = message});
  }
  return compilation;
}

} // namespace

struct [[gnu::visibility("hidden")]] CompileCache::State {
  struct Entry {
    std::string key;
    /// Deferred, so the first caller to wait for it compiles.
    std::shared_future<Compilation> result;
    /// 0 until the compile has ended.
    size_t bytes = 0;
  };

  std::filesystem::path folder;
  std::mutex mutex;
  /// The most recently used first.
  std::list<Entry> entries;
  std::unordered_map<std::string, std::list<Entry>::iterator> byKey;
  size_t bytes = 0;

  std::shared_future<Compilation> request(const std::string &key, std::string_view source,
                                          const CompileOptions &options) {
    std::scoped_lock lock(mutex);
    if (auto known = byKey.find(key); known != byKey.end()) {
      entries.splice(entries.begin(), entries, known->second);
    } else {
      // The caller waits for the result, so its source lasts. A copy would last with the entry.
      entries.push_front(
          {key, std::async(std::launch::deferred, loadOrCompile, folder, key, source, options)});
      byKey[key] = entries.begin();
    }
    return entries.front().result;
  }

  /// Counts a finished entry against the limit, or forgets it if it has no output.
  void settle(const std::string &key, const std::optional<std::string> &output) {
    std::scoped_lock lock(mutex);
    auto known = byKey.find(key);
    if (known == byKey.end() || known->second->bytes > 0)
      return;
    if (!output)
      return erase(known->second);
    bytes += known->second->bytes = key.size() + output->size();
    while (bytes > mostBytesInMemory)
      erase(std::prev(entries.end()));
  }

  void erase(std::list<Entry>::iterator entry) {
    bytes -= entry->bytes;
    byKey.erase(entry->key);
    entries.erase(entry);
  }
};

CompileCache::CompileCache(std::filesystem::path folder) : state(std::make_unique<State>()) {
  state->folder = std::move(folder);
}

CompileCache::~CompileCache() = default;

Compilation CompileCache::compile(std::string_view source, const CompileOptions &options) {
  std::string key = cache::keyOf(source, options);
  try {
    Compilation compilation = state->request(key, source, options).get();
    state->settle(key, compilation.output);
    return compilation;
  } catch (...) {
    state->settle(key, std::nullopt);
    throw;
  }
}

} // namespace sluice
