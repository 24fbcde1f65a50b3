#include "tools/sluice/PathAssignment.h"

#include "tools/sluice/Errors.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <set>

namespace sluice::cli {
namespace {

namespace fs = std::filesystem;

enum class Role { Input, Output };

class Assignment {
public:
  Assignment(Role role, std::span<const Parameter> parameters, formats::Names weights = {})
      : role(role), parameters(parameters), weights(std::move(weights)), paths(parameters.size()) {}

  std::vector<std::string> assign(std::span<const std::string> flags) {
    std::vector<std::string> unnamed;
    for (const std::string &flag : flags)
      if (!assignByName(flag))
        unnamed.push_back(flag);
    for (const std::string &path : unnamed)
      assignByPosition(path);
    if (role == Role::Input)
      checkComplete();
    return paths;
  }

private:
  std::string_view noun() const { return role == Role::Input ? "input" : "output"; }

  bool isOpen(size_t i) const { return paths[i].empty() && !weights.contains(parameters[i].name); }

  [[noreturn]] void reject(std::string message) const {
    message += role == Role::Input ? "\nthe program takes:" : "\nthe program gives:";
    for (const Parameter &parameter : parameters)
      message += fmt::format("\n  {}: {}{}", parameter.name, describe(parameter.type),
                             parameter.isState ? " (state)" : "");
    throw UsageError(parameters.empty() ? message + " nothing" : message);
  }

  /// False if all of `flag` is a path.
  bool assignByName(const std::string &flag) {
    size_t equals = flag.find('=');
    if (equals == std::string::npos)
      return false;
    std::string name = flag.substr(0, equals);
    auto parameter = std::ranges::find(parameters, name, &Parameter::name);
    if (parameter == parameters.end()) {
      std::error_code ignored;
      if (name.find('/') != std::string::npos || (role == Role::Input && fs::exists(flag, ignored)))
        return false;
      reject(fmt::format("no {} is named '{}' (if '{}' is a path, put './' before it)", noun(),
                         name, flag));
    }
    std::string &path = paths[parameter - parameters.begin()];
    if (!path.empty())
      reject(fmt::format("the {} '{}' is given twice", noun(), name));
    path = flag.substr(equals + 1);
    if (path.empty())
      reject(fmt::format("the {} '{}' needs a path after the '='", noun(), name));
    return true;
  }

  void assignByPosition(const std::string &path) {
    for (size_t i = 0; i < paths.size(); ++i) {
      if (isOpen(i) && (role == Role::Input || !parameters[i].isState)) {
        paths[i] = path;
        return;
      }
    }
    reject(role == Role::Input
               ? fmt::format("no argument is left for the input '{}'", path)
               : fmt::format("no result is left for the output '{}' (state is saved by name, as "
                             "NAME=PATH)",
                             path));
  }

  void checkComplete() const {
    std::vector<std::string> missing;
    for (size_t i = 0; i < paths.size(); ++i)
      if (isOpen(i))
        missing.push_back(parameters[i].name);
    if (!missing.empty())
      reject(fmt::format("missing --input for '{}'", fmt::join(missing, "', '")));
  }

  Role role;
  std::span<const Parameter> parameters;
  formats::Names weights;
  std::vector<std::string> paths;
};

void checkDistinct(std::span<const std::string> paths) {
  std::set<fs::path> seen;
  std::error_code ignored;
  for (const std::string &path : paths) {
    // A device or a pipe takes one value after another.
    if (path.empty() || fs::is_other(path, ignored))
      continue;
    fs::path resolved = fs::weakly_canonical(fs::absolute(path), ignored);
    if (!resolved.empty() && !seen.insert(resolved).second)
      fail<UsageError>("two outputs go to '{}'", path);
  }
}

/// Otherwise saving one updated weight could replace a whole checkpoint with a .npy file.
void checkExtensions(std::span<const std::string> paths) {
  for (const std::string &path : paths)
    for (const char *extension : {".safetensors", ".mtx", ".gz"})
      if (path.ends_with(extension))
        fail<UsageError>("the output '{}' cannot be a {} file; dense values are saved as .npy, and "
                         "sparse ones as .npz",
                         path, extension);
}

} // namespace

std::vector<std::string> assignInputs(std::span<const std::string> flags,
                                      const Signature &signature, const formats::Names &weights) {
  return Assignment(Role::Input, signature.arguments, weights).assign(flags);
}

std::vector<std::string> assignOutputs(std::span<const std::string> flags,
                                       const Signature &signature) {
  std::vector<std::string> paths = Assignment(Role::Output, signature.outputs).assign(flags);
  checkDistinct(paths);
  checkExtensions(paths);
  return paths;
}

} // namespace sluice::cli
