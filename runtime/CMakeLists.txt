find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h REQUIRED)

add_subdirectory(format)
add_subdirectory(library)
add_subdirectory(cpu/kernels)

# With fmt compiled in, the library needs only the C and C++ libraries where it is deployed.
add_library(sluice-fmt STATIC support/Formatting.cpp)
target_compile_definitions(sluice-fmt PRIVATE FMT_HEADER_ONLY)
target_include_directories(sluice-fmt SYSTEM PUBLIC
  $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_options(sluice-fmt PRIVATE -O0)

add_library(sluice-executor OBJECT
  api/Contexts.cpp
  api/Devices.cpp
  api/Guard.cpp
  api/Programs.cpp
  cpu/Adversary.cpp
  cpu/Bell.cpp
  cpu/Counter.cpp
  cpu/CpuBackend.cpp
  cpu/HostSteps.cpp
  cpu/Poison.cpp
  cpu/Processor.cpp
  cpu/StepBinder.cpp
  cpu/Stream.cpp
  cpu/TaskList.cpp
  cpu/ThreadedScheduler.cpp
  cpu/WorkerPool.cpp
  device/BoundCall.cpp
  device/Memory.cpp
  device/Orphans.cpp
  executor/Arena.cpp
  executor/Arguments.cpp
  executor/Binding.cpp
  executor/Block.cpp
  executor/Buffers.cpp
  executor/Callbacks.cpp
  executor/Checks.cpp
  executor/Context.cpp
  executor/FailureLog.cpp
  executor/LargestBuffers.cpp
  executor/Layout.cpp
  executor/Owners.cpp
  executor/ResultPool.cpp
  executor/Results.cpp
  executor/Sizes.cpp
  loader/Decode.cpp
  loader/HostImage.cpp
  loader/MatchSignature.cpp
  loader/Program.cpp
  loader/StageFlow.cpp
  loader/StepValidator.cpp
  loader/Uses.cpp
  loader/Validate.cpp)
target_include_directories(sluice-executor SYSTEM PUBLIC ${DLPACK_INCLUDE_DIR})
sluice_precompile(sluice-executor fmt/format.h runtime/format/program_generated.h)
target_link_libraries(sluice-executor PUBLIC sluice-format sluice-fmt Threads::Threads ${CMAKE_DL_LIBS})

set(parts sluice-executor sluice-signatures sluice-cpu-kernels)
if(SLUICE_HAS_CUDA)
  add_subdirectory(cuda)
  target_link_libraries(sluice-executor PUBLIC sluice-cuda-backend)
  list(APPEND parts sluice-cuda-kernels)
else()
  target_sources(sluice-executor PRIVATE cuda/absent/Platform.cpp)
endif()

# All of the runtime, for the library and for tests that must link it in another way.
add_library(sluice-runtime-parts INTERFACE)
foreach(part ${parts})
  target_sources(sluice-runtime-parts INTERFACE $<TARGET_OBJECTS:${part}>)
endforeach()
target_link_libraries(sluice-runtime-parts INTERFACE ${parts})

add_library(sluice-runtime SHARED)
target_link_libraries(sluice-runtime PRIVATE sluice-runtime-parts)
target_include_directories(sluice-runtime INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_include_directories(sluice-runtime SYSTEM PUBLIC $<BUILD_INTERFACE:${DLPACK_INCLUDE_DIR}>)

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map)
# A caller's graph may call back into the library after the caller has closed it.
target_link_options(sluice-runtime PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
set_target_properties(sluice-runtime PROPERTIES LINK_DEPENDS ${exports})
