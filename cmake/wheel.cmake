# What `pip install` delivers beside python/l2chase: the command, the two libraries, and the
# recorded reports.

install(TARGETS l2chase DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT wheel)
install(DIRECTORY results/h100-report results/h200-report
        DESTINATION ${SKBUILD_DATA_DIR}/share/l2chase/results COMPONENT wheel)
# A wheel cannot hold the symbolic links of a soname.
install(PROGRAMS $<TARGET_FILE:shared> RENAME libl2chase.so DESTINATION l2chase COMPONENT wheel)
if(CMAKE_CUDA_COMPILER)
  # Beside the command is the one place that is the same under every way to install a wheel.
  install(TARGETS l2chase_inject DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT wheel)
endif()
