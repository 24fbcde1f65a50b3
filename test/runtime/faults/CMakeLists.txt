sluice_unit_test(sluice-faults-test
  SOURCES Faults.cpp FaultsTest.cpp
  LIBRARIES sluice-runtime-harness sluice-runtime-parts sluice-compiler)
target_link_options(sluice-faults-test PRIVATE LINKER:--wrap=aligned_alloc,--wrap=free)

if(SLUICE_HAS_CUDA)
  add_custom_command(OUTPUT CudaCalls.inc CudaCalls.options
    COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DARCHIVE=$<TARGET_FILE:sluice-cuda-backend>
            -P ${CMAKE_CURRENT_SOURCE_DIR}/cuda/ListCalls.cmake
    DEPENDS sluice-cuda-backend cuda/ListCalls.cmake)
  target_sources(sluice-faults-test PRIVATE cuda/Interception.cpp CudaCalls.inc)
  target_link_options(sluice-faults-test PRIVATE
    LINKER:--wrap=dlsym @${CMAKE_CURRENT_BINARY_DIR}/CudaCalls.options)
endif()
