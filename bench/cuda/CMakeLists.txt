add_executable(sluice-overhead Overhead.cpp)
target_link_libraries(sluice-overhead PRIVATE sluice-compiler sluice-runtime CUDA::cudart_static)
