sluice_unit_test(sluice-faults-test
  SOURCES Faults.cpp FaultsTest.cpp
  LIBRARIES sluice-runtime-harness sluice-runtime-parts sluice-compiler)
set(start_thread _ZNSt6thread15_M_start_threadESt10unique_ptrINS_6_StateESt14default_deleteIS1_EEPFvvE)
target_compile_definitions(sluice-faults-test PRIVATE SLUICE_START_THREAD="${start_thread}")
target_link_options(sluice-faults-test PRIVATE
  LINKER:--wrap=aligned_alloc,--wrap=free,--wrap=${start_thread})

if(SLUICE_HAS_CUDA)
  add_custom_command(OUTPUT CudaCalls.inc CudaCalls.options
    COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DARCHIVE=$<TARGET_FILE:sluice-cuda-backend>
            -P ${CMAKE_CURRENT_SOURCE_DIR}/cuda/ListCalls.cmake
    DEPENDS sluice-cuda-backend cuda/ListCalls.cmake)
  target_sources(sluice-faults-test PRIVATE cuda/Interception.cpp CudaCalls.inc)
  target_link_options(sluice-faults-test PRIVATE
    LINKER:--wrap=dlopen,--wrap=dlsym @${CMAKE_CURRENT_BINARY_DIR}/CudaCalls.options)
endif()
