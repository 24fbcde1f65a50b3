find_package(GTest REQUIRED)

# sluice_unit_test(NAME SOURCES ... LIBRARIES ...) builds bin/NAME.
function(sluice_unit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${test_SOURCES})
  target_link_libraries(${name} PRIVATE ${test_LIBRARIES} GTest::gmock GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name})
endfunction()

add_executable(sluice-plan-variants support/PlanVariants.cpp)
target_link_libraries(sluice-plan-variants PRIVATE sluice-format)
target_compile_options(sluice-plan-variants PRIVATE -O0)

if(SLUICE_HAS_CUDA)
  add_library(sluice-range-logger MODULE support/cuda/RangeLogger.cpp)
  target_include_directories(sluice-range-logger SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
endif()

add_subdirectory(runtime)
add_subdirectory(tools)

if(SLUICE_COMPILER)
  sluice_unit_test(sluice-compiler-test
    SOURCES compiler/CompileCacheTest.cpp LIBRARIES sluice-compiler)
  sluice_unit_test(sluice-builder-test SOURCES compiler/BuilderTest.cpp compiler/BuilderFusionTest.cpp
    LIBRARIES sluice-compiler sluice-runtime)
  target_compile_options(sluice-builder-test PRIVATE -O0)
  target_compile_definitions(sluice-builder-test PRIVATE
    SLUICE_EXAMPLES="${PROJECT_SOURCE_DIR}/examples")
  add_subdirectory(fuzz)
  configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
endif()
