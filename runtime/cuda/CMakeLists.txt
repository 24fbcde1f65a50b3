add_subdirectory(kernels)

add_library(sluice-cuda-backend STATIC
  CallerStream.cpp
  CaptureBackend.cpp
  Conditions.cu
  CudaBackend.cpp
  CudaFence.cpp
  Delay.cu
  Dependencies.cpp
  Device.cpp
  GeneratedKernels.cpp
  Graph.cpp
  GraphNodes.cpp
  HostEvents.cpp
  Platform.cpp
  Recording.cpp
  Repertoire.cpp
  Selection.cpp
  StageRecorder.cpp
  Status.cpp
  Stopwatch.cpp
  StreamLauncher.cpp
  SyncPlan.cpp
  Transfers.cu
  vendor/Capture.cpp
  vendor/Cublas.cpp
  vendor/Cufft.cpp
  vendor/PlanCache.cpp
  vendor/VendorLibrary.cpp)
sluice_precompile(sluice-cuda-backend fmt/format.h runtime/format/program_generated.h)
set_source_files_properties(vendor/VendorLibrary.cpp PROPERTIES
  COMPILE_DEFINITIONS "SLUICE_CUDA_LIBRARY_DIR=\"${CUDAToolkit_LIBRARY_DIR}\"")
target_include_directories(sluice-cuda-backend SYSTEM PUBLIC ${DLPACK_INCLUDE_DIR})
target_link_libraries(sluice-cuda-backend
  PUBLIC sluice-format sluice-fmt CUDA::cudart_static ${CMAKE_DL_LIBS})
