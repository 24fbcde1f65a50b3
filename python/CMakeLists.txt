find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

if(SLUICE_HAS_CUDA)
  add_library(sluice-python-cuda STATIC cuda/Cuda.cu)
  target_compile_options(sluice-python-cuda PRIVATE --expt-relaxed-constexpr)
  target_link_libraries(sluice-python-cuda PRIVATE CUDA::cudart_static)
else()
  add_library(sluice-python-cuda STATIC cuda/NoCuda.cpp)
endif()
target_link_libraries(sluice-python-cuda PRIVATE sluice-runtime)

sluice_glob(sources native/*.cpp)
nanobind_add_module(sluice-python NB_DOMAIN sluice NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(sluice-python PRIVATE sluice-python-cuda sluice-compiler sluice-runtime)
target_link_options(sluice-python PRIVATE LINKER:--exclude-libs,ALL)
target_compile_definitions(sluice-python PRIVATE SLUICE_VERSION="${PROJECT_VERSION}")

# With links to the sources beside the module, this folder serves as a PYTHONPATH.
set(package ${CMAKE_CURRENT_BINARY_DIR}/sluice)
set_target_properties(sluice-python PROPERTIES OUTPUT_NAME _native
                      LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
# PyTorch finds the back end through the entry point of pyproject.toml, which only pip installs.
set(metadata ${package}-${PROJECT_VERSION}.dist-info)
file(WRITE ${metadata}/METADATA "Metadata-Version: 2.1\nName: sluice\nVersion: ${PROJECT_VERSION}\n")
file(READ ${PROJECT_SOURCE_DIR}/pyproject.toml project)
string(REGEX MATCH "torch_dynamo_backends]\nsluice = \"([^\"]+)\"" entry_point "${project}")
file(WRITE ${metadata}/entry_points.txt "[torch_dynamo_backends]\nsluice = ${CMAKE_MATCH_1}\n")
file(GLOB entries RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/sluice CONFIGURE_DEPENDS sluice/*)
list(REMOVE_ITEM entries __pycache__)
foreach(entry IN LISTS entries)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/sluice/${entry} ${package}/${entry} SYMBOLIC)
endforeach()
