find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(sluice
  BenchCommand.cpp
  CommandLine.cpp
  CompileCommand.cpp
  Device.cpp
  DeviceValue.cpp
  Execution.cpp
  ExplainCommand.cpp
  Job.cpp
  Literal.cpp
  Main.cpp
  PathAssignment.cpp
  ProgramFile.cpp
  RunCommand.cpp
  RuntimeApi.cpp
  Signature.cpp
  Steps.cpp
  Summary.cpp
  TimingReports.cpp
  Timings.cpp)
target_link_libraries(sluice PRIVATE sluice-compiler sluice-formats sluice-runtime
  CLI11::CLI11 nlohmann_json::nlohmann_json)
set_source_files_properties(CommandLine.cpp PROPERTIES
  COMPILE_DEFINITIONS SLUICE_VERSION="${PROJECT_VERSION}")
sluice_precompile(sluice filesystem fmt/format.h)
# The command spends its time in its libraries.
target_compile_options(sluice PRIVATE -O1)
