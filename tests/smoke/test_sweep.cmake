# The one test that needs neither cmocka nor Python: a short sweep of the CPU's caches.

execute_process(COMMAND ${L2CHASE} --device cpu --ws 4K,16K --format csv
                OUTPUT_VARIABLE rows RESULT_VARIABLE status)
if(NOT status EQUAL 0)
  message(FATAL_ERROR "l2chase ended with ${status}")
endif()

set(latency_ns "(0\\.0*)?[1-9][0-9.]*")
foreach(expected "^ws_bytes,mode,latency_cycles,latency_ns,"
                 "\n4096,plain,,${latency_ns}," "\n16384,plain,,${latency_ns},")
  if(NOT rows MATCHES "${expected}")
    message(FATAL_ERROR "nothing matches ${expected} in:\n${rows}")
  endif()
endforeach()
