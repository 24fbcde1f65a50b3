# The component Wheel: all that the Python package needs beside its sources.

set(in_wheel COMPONENT Wheel EXCLUDE_FROM_ALL)
set(wheel_libraries sluice/${CMAKE_INSTALL_LIBDIR})

set_target_properties(sluice-python PROPERTIES INSTALL_RPATH $ORIGIN/${CMAKE_INSTALL_LIBDIR})
install(TARGETS sluice-python LIBRARY DESTINATION sluice ${in_wheel})
install(TARGETS sluice-compiler sluice-runtime LIBRARY DESTINATION ${wheel_libraries} ${in_wheel})

# The command reads files through shared libraries that not every system has. The old form of search
# path also serves the libraries that those need.
target_link_options(sluice PRIVATE LINKER:--disable-new-dtags)
install(TARGETS sluice RUNTIME_DEPENDENCY_SET bundled RUNTIME DESTINATION sluice/bin ${in_wheel})
# A conda environment keeps its own, and its compiler has put them on the search path.
cmake_path(GET ZIP_LIBRARY PARENT_PATH library_folder)
if(NOT EXISTS ${library_folder}/../conda-meta)
  install(RUNTIME_DEPENDENCY_SET bundled
          PRE_EXCLUDE_REGEXES "^(ld-linux|libsluice)" "^lib(c|dl|gcc_s|m|pthread|rt|stdc\\+\\+|z)\\.so"
          LIBRARY DESTINATION ${wheel_libraries} ${in_wheel})
endif()

# The terms of what is linked in or bundled, where this system has them on file.
function(sluice_install_licence name)
  foreach(file IN LISTS ARGN)
    if(EXISTS ${file})
      file(REAL_PATH ${file} file)
      install(FILES ${file} DESTINATION sluice/licences RENAME ${name}.txt ${in_wheel})
      return()
    endif()
  endforeach()
  set(missing_licences ${missing_licences} ${name} PARENT_SCOPE)
endfunction()

foreach(package libbz2-1.0 libcli11-dev libdlpack-dev libflatbuffers-dev libfmt-dev
        libmlir-22-dev libonnx-dev libprotobuf-c-dev libssl3 libxxhash-dev libzip-dev libzstd-dev
        llvm-22-dev nlohmann-json3-dev zlib1g-dev)
  sluice_install_licence(${package} /usr/share/doc/${package}/copyright)
endforeach()
sluice_install_licence(Apache-2.0 /usr/share/common-licenses/Apache-2.0)
file(GLOB nanobind_licence ${NB_DIR}-*.dist-info/licenses/LICENSE)
sluice_install_licence(nanobind ${nanobind_licence})
if(SLUICE_HAS_CUDA)
  set(toolkit ${CUDAToolkit_BIN_DIR}/..)
  file(GLOB cuda_licence ${toolkit}/EULA.txt ${toolkit}/dist-info/*cuda_runtime*/licenses/*)
  sluice_install_licence(cuda ${cuda_licence})
endif()
if(SKBUILD AND missing_licences)
  list(JOIN missing_licences ", " names)
  message(WARNING "Before you pass this wheel on, add the licences of: ${names}")
endif()
