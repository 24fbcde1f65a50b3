add_subdirectory(kernels)

# The library under test is optimized on its own; optimizing the tests only slows their build.
add_compile_options(-O0)

add_library(sluice-runtime-harness OBJECT Harness.cpp ProgramBuilder.cpp TestKernels.cpp)
target_include_directories(sluice-runtime-harness PUBLIC ${PROJECT_SOURCE_DIR}/runtime/include)
target_link_libraries(sluice-runtime-harness PUBLIC sluice-format sluice-fmt GTest::gmock)
sluice_precompile(sluice-runtime-harness
  fmt/format.h gmock/gmock.h runtime/format/program_generated.h)

sluice_unit_test(sluice-runtime-test
  SOURCES AdversaryTest.cpp BindingTest.cpp ChecksTest.cpp ConditionalsTest.cpp ContextTest.cpp
          HostStepsTest.cpp JumpsTest.cpp LibraryTest.cpp LoaderTest.cpp MemoryLimitTest.cpp
          OrderingTest.cpp ResultsTest.cpp
  LIBRARIES sluice-runtime-harness sluice-runtime sluice-signatures sluice-cpu-kernels)
sluice_precompile(sluice-runtime-test fmt/format.h gmock/gmock.h runtime/format/program_generated.h)

# The library exports none of the pool, so the test has a copy.
set(cpu ${PROJECT_SOURCE_DIR}/runtime/cpu)
target_sources(sluice-runtime-test PRIVATE
  WorkerPoolTest.cpp ${cpu}/Bell.cpp ${cpu}/Counter.cpp ${cpu}/WorkerPool.cpp)

if(SLUICE_HAS_CUDA)
  target_sources(sluice-runtime-test PRIVATE
    cuda/CallerStreamTest.cpp cuda/GraphCacheTest.cpp cuda/PlanCacheTest.cpp cuda/RecordingTest.cpp
    cuda/SelectionTest.cpp cuda/SyncPlanTest.cpp cuda/VendorCallTest.cpp)
  target_link_libraries(sluice-runtime-test PRIVATE sluice-cuda-backend sluice-cuda-kernels)
endif()

if(SLUICE_COMPILER)
  add_subdirectory(faults)
  target_sources(sluice-runtime-test PRIVATE
    compiled/CallbackTest.cpp compiled/PendingTest.cpp compiled/ThreadsTest.cpp)
  target_link_libraries(sluice-runtime-test PRIVATE sluice-compiler)
  if(SLUICE_HAS_CUDA)
    target_sources(sluice-runtime-test PRIVATE
      compiled/cuda/CaptureTest.cpp compiled/cuda/LendingTest.cpp compiled/cuda/StartupTest.cpp)
    if(CMAKE_CUDA_ARCHITECTURES MATCHES "(^|;)[0-9]+(-virtual)?(;|$)")
      set_source_files_properties(compiled/cuda/StartupTest.cpp PROPERTIES
        COMPILE_DEFINITIONS SLUICE_LIBRARY_HAS_PTX)
    endif()
  endif()
endif()
