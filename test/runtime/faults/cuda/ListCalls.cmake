# Lists each CUDA function that ARCHIVE calls and that can fail, for C++ and for the linker.
execute_process(COMMAND ${NM} --undefined-only ${ARCHIVE} OUTPUT_VARIABLE symbols
                COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " cuda[A-Za-z0-9_]+" calls "${symbols}")
list(TRANSFORM calls STRIP)
list(REMOVE_DUPLICATES calls)
list(FILTER calls EXCLUDE REGEX "^cudaGetError")

foreach(call ${calls})
  string(APPEND code "SLUICE_INTERCEPT(${call})\n")
  string(APPEND options "-Wl,--wrap=${call}\n")
endforeach()
file(WRITE CudaCalls.inc "${code}")
file(WRITE CudaCalls.options "${options}")
