# Finds MLIR 22 as static archives. Its own CMake package would pull in the shared libLLVM, which
# is four times the size and clashes with the LLVM of other JITs in the same process.

function(sluice_is_llvm_22 is_valid program)
  execute_process(COMMAND ${program} --version OUTPUT_VARIABLE version)
  if(NOT version MATCHES "^22\\.")
    set(${is_valid} FALSE PARENT_SCOPE)
  endif()
endfunction()
# The first on the path wins, so that an active conda environment comes before the system.
find_program(LLVM_CONFIG NAMES llvm-config-22 llvm-config NAMES_PER_DIR VALIDATOR sluice_is_llvm_22)
if(NOT LLVM_CONFIG)
  message(FATAL_ERROR "Sluice needs LLVM and MLIR 22, but found no llvm-config of that version")
endif()

function(sluice_llvm_config variable)
  execute_process(COMMAND ${LLVM_CONFIG} ${ARGN} OUTPUT_VARIABLE output
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  separate_arguments(output UNIX_COMMAND "${output}")
  set(${variable} ${output} PARENT_SCOPE)
endfunction()

sluice_llvm_config(LLVM_TOOLS_DIR --bindir)
sluice_llvm_config(LLVM_INCLUDE_DIR --includedir)
sluice_llvm_config(LLVM_LIBRARY_DIR --libdir)
sluice_llvm_config(llvm_archives --link-static --libfiles nvptx x86 passes frontendopenmp)
list(FILTER llvm_archives EXCLUDE REGEX Polly)
file(GLOB mlir_archives ${LLVM_LIBRARY_DIR}/libMLIR*.a)
if(NOT mlir_archives)
  message(FATAL_ERROR "Sluice needs MLIR's static libraries, but ${LLVM_LIBRARY_DIR} has none")
endif()
list(FILTER mlir_archives EXCLUDE REGEX "libMLIR(CAPI|.*Test)")

find_program(MLIR_TABLEGEN mlir-tblgen HINTS ${LLVM_TOOLS_DIR} REQUIRED)
find_library(ZLIB_ARCHIVE libz.a REQUIRED)
find_library(ZSTD_ARCHIVE libzstd.a REQUIRED)

add_library(sluice-mlir-archives INTERFACE)
target_link_libraries(sluice-mlir-archives INTERFACE
  -Wl,--start-group ${mlir_archives} ${llvm_archives} -Wl,--end-group
  ${ZLIB_ARCHIVE} ${ZSTD_ARCHIVE} Threads::Threads ${CMAKE_DL_LIBS})

# sluice_tablegen(OUTPUT INPUT FLAG...) writes OUTPUT beside where INPUT would be in the build tree.
function(sluice_tablegen output input)
  set(path ${CMAKE_CURRENT_BINARY_DIR}/${output})
  cmake_path(GET path PARENT_PATH folder)
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(
    OUTPUT ${path}
    COMMAND ${MLIR_TABLEGEN} ${ARGN} -I ${LLVM_INCLUDE_DIR} -I ${PROJECT_SOURCE_DIR}
            ${CMAKE_CURRENT_SOURCE_DIR}/${input} --write-if-changed -o ${path} -d ${path}.d
    DEPENDS ${input}
    DEPFILE ${path}.d)
  set(generated ${generated} ${path} PARENT_SCOPE)
endfunction()

# A compile spends its time inside MLIR and LLVM, so optimizing further only slows the build.
set(SLUICE_COMPILER_OPTIMIZATION -O1 CACHE STRING "How to optimize Sluice's own compiler code")

# sluice_mlir_library(NAME SOURCE...) is an object library that shares one precompiled header.
function(sluice_mlir_library name)
  add_library(${name} OBJECT ${ARGN})
  target_include_directories(${name} SYSTEM PRIVATE ${LLVM_INCLUDE_DIR})
  target_compile_options(${name} PRIVATE ${SLUICE_COMPILER_OPTIMIZATION})
  if(name STREQUAL sluice-dialects)
    target_precompile_headers(${name} PRIVATE
      <mlir/Dialect/Arith/IR/Arith.h> <mlir/Dialect/Func/IR/FuncOps.h> <mlir/Dialect/SCF/IR/SCF.h>
      <mlir/IR/DialectImplementation.h> <mlir/IR/IRMapping.h> <mlir/IR/Matchers.h>
      <mlir/Pass/Pass.h> <llvm/ADT/TypeSwitch.h>)
  else()
    target_precompile_headers(${name} REUSE_FROM sluice-dialects)
  endif()
endfunction()
