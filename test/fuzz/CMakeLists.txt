# Only scripts/fuzz builds these, in a folder of its own, with the sanitizers on.
function(sluice_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 fuzzer "" "" "SOURCES;LIBRARIES")
  add_executable(${name} EXCLUDE_FROM_ALL ${fuzzer_SOURCES} SmallHeap.cpp)
  target_include_directories(${name} SYSTEM PRIVATE ${LLVM_INCLUDE_DIR} ${DLPACK_INCLUDE_DIR})
  target_link_libraries(${name} PRIVATE ${fuzzer_LIBRARIES})
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endfunction()

sluice_glob(loader ${PROJECT_SOURCE_DIR}/runtime/loader/*.cpp)
sluice_fuzzer(sluice-fuzz-slx SOURCES Slx.cpp ${loader}
  LIBRARIES sluice-format sluice-signatures sluice-fmt ${CMAKE_DL_LIBS})
sluice_fuzzer(sluice-fuzz-values SOURCES Values.cpp LIBRARIES sluice-formats)
sluice_fuzzer(sluice-fuzz-onnx SOURCES Onnx.cpp
  LIBRARIES sluice-builder-objects sluice-onnx-objects sluice-mlir-archives)
target_include_directories(sluice-fuzz-onnx PRIVATE ${PROJECT_SOURCE_DIR}/compiler/include)
sluice_glob(entries ${PROJECT_SOURCE_DIR}/compiler/cache/Cache*.cpp)
sluice_fuzzer(sluice-fuzz-cache SOURCES CacheEntry.cpp ${entries} LIBRARIES sluice-mlir-archives)
target_include_directories(sluice-fuzz-cache PRIVATE ${PROJECT_SOURCE_DIR}/compiler/include)
