#include "tools/sluice/Job.h"

#include "tools/formats/Conversion.h"
#include "tools/formats/ValueFile.h"
#include "tools/sluice/Errors.h"
#include "tools/sluice/Literal.h"
#include "tools/sluice/PathAssignment.h"

#include <fmt/ranges.h>

#include <filesystem>

namespace sluice::cli {
namespace {

ProgramFile open(const JobFlags &flags) {
  if (flags.adversarySeed != 0 && flags.device && flags.device->device_type != kDLCPU)
    fail<UsageError>("--adversary runs only on the CPU, got --device {}",
                     deviceName(*flags.device));
  ProgramFile file(flags.file);
  if (file.isCompiled() && !flags.sourceOnlyFlags.empty())
    fail<UsageError>("{} is already compiled; give {} to 'sluice compile'", flags.file,
                     fmt::join(flags.sourceOnlyFlags, " and "));
  return file;
}

Program load(const std::string &path, std::string_view bytes) {
  sluice_program *program = nullptr;
  withContext(path, [&] { check(sluice_program_load(bytes.data(), bytes.size(), &program)); });
  return Program(program);
}

Program build(const ProgramFile &file, CompileOptions options, DLDevice device) {
  if (file.isCompiled())
    return load(file.path, file.content);
  options.targets = {targetOf(device)};
  return load(file.path, file.compile(std::move(options)));
}

formats::Value readInput(const Parameter &argument, const std::string &path) {
  std::error_code ignored;
  if (std::filesystem::exists(path, ignored))
    return formats::readValue(path, argument.name);
  if (argument.type.shape.empty())
    if (std::optional<formats::Value> literal = parseLiteral(path, argument.type.element))
      return std::move(*literal);
  for (size_t colon = 0; (colon = path.find(':', colon + 1)) != std::string::npos;)
    if (std::filesystem::exists(path.substr(0, colon), ignored))
      return formats::readValue(path.substr(0, colon), path.substr(colon + 1), /*isRequired=*/true);
  return formats::readValue(path);
}

void bindValue(Execution &execution, const Parameter &argument, const std::string &path,
               formats::Value value) {
  withContext(path, [&] {
    execution.bind(argument, convertToArgument(std::move(value), argument.name, argument.type));
  });
}

} // namespace

Job::Job(const JobFlags &flags)
    : flags(flags), file(open(flags)),
      device(flags.adversarySeed != 0 ? cpu : chooseDevice(flags.device)),
      program(build(file, flags.options, device)), signature(*program) {
  formats::Names arguments, found;
  for (const Parameter &argument : signature.arguments)
    arguments.insert(argument.name);
  for (const std::string &path : flags.weights)
    for (auto &[name, value] : formats::readValues(path, arguments)) {
      if (!found.insert(name).second)
        fail("{}: the tensor '{}' is in {} too", path, name, weights[name].path);
      weights[name] = {path, std::move(value)};
    }
  inputPaths = assignInputs(flags.inputs, signature, found);
}

std::unique_ptr<Execution> Job::start() {
  auto execution = std::make_unique<Execution>(
      createContext(program, device, /*mayUseCpu=*/!flags.device, flags.adversarySeed));
  for (const Parameter &argument : signature.arguments)
    if (const std::string &path = inputPaths[argument.index]; !path.empty())
      bindValue(*execution, argument, path, readInput(argument, path));
    else
      bindValue(*execution, argument, weights[argument.name].path,
                std::move(weights[argument.name].value));
  weights.clear();
  return execution;
}

} // namespace sluice::cli
