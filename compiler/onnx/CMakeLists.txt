# Debian's static C++ protobuf cannot go into a shared library, and a shared one could clash with
# another in the host program. protobuf-c can be linked in and hidden, where it has an archive.
find_program(SLUICE_PROTOC NAMES protoc-c protoc NAMES_PER_DIR REQUIRED)
find_library(SLUICE_PROTOBUF NAMES libprotobuf-c.a protobuf-c NAMES_PER_DIR REQUIRED)
# conda-forge has the schema in ONNX's Python package.
file(GLOB python_packages $ENV{CONDA_PREFIX}/lib/python3*/site-packages)
find_path(SLUICE_ONNX_SCHEMA onnx.proto PATHS ${python_packages} PATH_SUFFIXES onnx REQUIRED)

add_custom_command(OUTPUT onnx.pb-c.c onnx.pb-c.h
  COMMAND ${SLUICE_PROTOC} --c_out=. -I${SLUICE_ONNX_SCHEMA} ${SLUICE_ONNX_SCHEMA}/onnx.proto
  DEPENDS ${SLUICE_ONNX_SCHEMA}/onnx.proto)

sluice_glob(sources *.cpp)
add_library(sluice-onnx-objects OBJECT ${sources} onnx.pb-c.c)
target_include_directories(sluice-onnx-objects PRIVATE ../include)
target_include_directories(sluice-onnx-objects SYSTEM PRIVATE ${LLVM_INCLUDE_DIR})
target_link_libraries(sluice-onnx-objects PUBLIC ${SLUICE_PROTOBUF})
# Like the builder, it only writes text.
target_compile_options(sluice-onnx-objects PRIVATE -O0)
target_precompile_headers(sluice-onnx-objects PRIVATE
  "$<$<COMPILE_LANGUAGE:CXX>:${CMAKE_CURRENT_SOURCE_DIR}/Tensor.h;<algorithm$<ANGLE-R>>")
