add_subdirectory(kernels)

sluice_unit_test(sluice-runtime-test
  SOURCES AdversaryTest.cpp BindingTest.cpp ChecksTest.cpp ConditionalsTest.cpp ContextTest.cpp
          Harness.cpp HostStepsTest.cpp JumpsTest.cpp LoaderTest.cpp MemoryLimitTest.cpp
          OrderingTest.cpp ProgramBuilder.cpp ResultsTest.cpp ScratchBoundTest.cpp TestKernels.cpp
  LIBRARIES sluice-runtime sluice-signatures sluice-cpu-kernels sluice-format sluice-fmt)
sluice_precompile(sluice-runtime-test fmt/format.h gmock/gmock.h runtime/format/program_generated.h)
# The library under test is optimized on its own; optimizing the tests only slows their build.
target_compile_options(sluice-runtime-test PRIVATE -O0)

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
  target_sources(sluice-runtime-test PRIVATE
    compiled/CallbackTest.cpp compiled/PendingTest.cpp compiled/ThreadsTest.cpp)
  target_link_libraries(sluice-runtime-test PRIVATE sluice-compiler)
  if(SLUICE_HAS_CUDA)
    target_sources(sluice-runtime-test PRIVATE
      compiled/cuda/CaptureTest.cpp compiled/cuda/LendingTest.cpp)
  endif()
endif()
