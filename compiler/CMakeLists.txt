sluice_glob(sources *.cpp)
list(FILTER sources EXCLUDE REGEX "^(builder|onnx)/")
sluice_mlir_library(sluice-compiler-objects ${sources})
target_include_directories(sluice-compiler-objects PRIVATE include)
add_dependencies(sluice-compiler-objects sluice-format sluice-passes-generated)
target_link_libraries(sluice-compiler-objects PRIVATE sluice-format)

# The builder only writes text, so it needs no MLIR, and optimizing it would buy nothing.
sluice_glob(builder_sources builder/*.cpp)
add_library(sluice-builder-objects OBJECT ${builder_sources})
target_include_directories(sluice-builder-objects PRIVATE include)
target_include_directories(sluice-builder-objects SYSTEM PRIVATE ${LLVM_INCLUDE_DIR})
target_compile_options(sluice-builder-objects PRIVATE -O0)
target_precompile_headers(sluice-builder-objects PRIVATE builder/Writer.h <algorithm>)

add_subdirectory(onnx)

if(SLUICE_HAS_CUDA)
  find_file(SLUICE_LIBDEVICE libdevice.10.bc REQUIRED
    HINTS ${CUDAToolkit_BIN_DIR}/../nvvm/libdevice ${CUDAToolkit_LIBRARY_ROOT}/nvvm/libdevice)
  set_source_files_properties(codegen/CudaToolkit.cpp PROPERTIES
    SKIP_PRECOMPILE_HEADERS ON
    INCLUDE_DIRECTORIES "${CUDAToolkit_INCLUDE_DIRS}"
    COMPILE_DEFINITIONS
      "SLUICE_LIBDEVICE=\"${SLUICE_LIBDEVICE}\";SLUICE_NVJITLINK=\"${CUDAToolkit_LIBRARY_DIR}/libnvJitLink.so.13\"")
endif()

# MLIR and LLVM are linked once and hidden, so another LLVM in the same process cannot clash.
add_library(sluice-compiler SHARED)
target_include_directories(sluice-compiler INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(sluice-compiler INTERFACE cxx_std_20)
target_link_libraries(sluice-compiler PRIVATE
  sluice-compiler-objects sluice-passes sluice-dialects sluice-format sluice-signatures
  sluice-builder-objects sluice-onnx-objects sluice-mlir-archives)
target_link_options(sluice-compiler PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--no-undefined
  LINKER:--build-id=sha1)
