sluice_glob(sources *.cpp)
add_library(sluice-cpu-kernels OBJECT ${sources})
# Setting errno would keep sqrt out of vectors. With a sanitizer, loops that ask for them get none.
target_compile_options(sluice-cpu-kernels PRIVATE -fopenmp-simd -fno-math-errno -Wno-pass-failed)
sluice_precompile(sluice-cpu-kernels atomic complex)
