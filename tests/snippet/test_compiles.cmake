# The code that `persist` gives holds its setting's numbers, and nvcc takes it without a warning.
execute_process(COMMAND ${PRINT} OUTPUT_FILE snippet.cu COMMAND_ERROR_IS_FATAL ANY)
file(READ snippet.cu code)
foreach(part "CacheSize, 32768000" "num_bytes = 50331648" "hitRatio = 0.468750f" "num_bytes = 0"
             "CacheSize, old_limit" cudaCtxResetPersistingL2Cache __ldcs __stcs "CUDA graph")
  if(NOT code MATCHES "${part}")
    message(FATAL_ERROR "the code lacks \"${part}\":\n${code}")
  endif()
endforeach()
execute_process(COMMAND ${NVCC} -Werror all-warnings -arch=sm_80 -c snippet.cu
                COMMAND_ERROR_IS_FATAL ANY)
message("1 passed, 0 failed, 0 skipped")
