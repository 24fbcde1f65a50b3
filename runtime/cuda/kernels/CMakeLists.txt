sluice_glob(sources *.cpp *.cu)
add_library(sluice-cuda-kernels OBJECT ${sources})
# Kernels share the constexpr functions of runtime/library with the CPU.
target_compile_options(sluice-cuda-kernels PRIVATE
  "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;-Xcompiler=-Wall,-Wextra>")
target_link_libraries(sluice-cuda-kernels PUBLIC CUDA::cudart_static)
# Hopper's asynchronous matrix instructions need a target of their own, which the driver prefers.
if(CMAKE_CUDA_ARCHITECTURES MATCHES "(^|;)90(-real)?(;|$)")
  set_source_files_properties(GemmNarrow.cu PROPERTIES
    COMPILE_OPTIONS -gencode=arch=compute_90a,code=sm_90a)
endif()
