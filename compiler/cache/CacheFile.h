#pragma once

#include <llvm/Support/Error.h>

#include <filesystem>

/// An entry is a file named by its key: a digest of the key and the body, and then the body.
namespace sluice::cache {

/// Nothing if it is absent or damaged.
std::optional<std::string> readEntry(const std::filesystem::path &folder, const std::string &key);

/// A reader sees the whole entry or none of it.
llvm::Error writeEntry(const std::filesystem::path &folder, const std::string &key,
                       const std::string &body);

} // namespace sluice::cache
