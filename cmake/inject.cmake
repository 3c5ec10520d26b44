# The library that `profile` and `tune` preload into another program. It needs nothing but libc.

set(inject_folder ${CMAKE_INSTALL_LIBDIR}/l2chase)
file(RELATIVE_PATH from_program ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/l2chase)
set_source_files_properties(src/commands/program/injection.c PROPERTIES
                            COMPILE_DEFINITIONS "L2CHASE_INJECT_FOLDER=\"${from_program}\"")

# Without nvcc it has no kernels, and serves only the tests.
if(CMAKE_CUDA_COMPILER OR (cuda_headers AND L2CHASE_TESTS))
  # From an archive the linker takes only what is called, and so nothing that needs CUDA's runtime.
  add_library(core_archive STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:core> $<TARGET_OBJECTS:cuda_host>)
  add_dependencies(core_archive cuda_host)
  file(GLOB inject_sources CONFIGURE_DEPENDS src/inject/*.c)
  add_library(l2chase_inject MODULE ${inject_sources})
  target_include_directories(l2chase_inject SYSTEM PRIVATE ${cuda_headers})
  target_compile_options(l2chase_inject PRIVATE -ftls-model=initial-exec)
  target_link_libraries(l2chase_inject PRIVATE core_archive m ${CMAKE_DL_LIBS} pthread)
  target_link_options(l2chase_inject PRIVATE LINKER:--as-needed,-Bsymbolic
                      LINKER:--version-script=${PROJECT_SOURCE_DIR}/src/inject/exports.map)
endif()
if(CMAKE_CUDA_COMPILER)
  add_dependencies(l2chase l2chase_inject)
  install(TARGETS l2chase_inject LIBRARY DESTINATION ${inject_folder})
endif()
