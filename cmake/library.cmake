# libl2chase, shared and static, and what lets other builds find it.

include(CMakePackageConfigHelpers)

set(system_libraries m ${CMAKE_DL_LIBS} pthread rt)

# One object holds the measuring core and the CUDA runtime, with every name but l2chase_* made local.
# Neither library can then clash with its user's names or with their own runtime.
set(whole ${PROJECT_BINARY_DIR}/libl2chase.o)
set(objects "")
foreach(part IN LISTS back_end_parts ITEMS core)
  list(APPEND objects "$<TARGET_OBJECTS:${part}>")
endforeach()
# With clang, CMake prefers lld, whose older versions cannot merge section groups.
set(joining_linker ${CMAKE_LINKER})
find_program(GNU_LINKER ld.bfd)
mark_as_advanced(GNU_LINKER)
if(CMAKE_LINKER MATCHES "lld[-0-9]*$" AND GNU_LINKER AND NOT CMAKE_CROSSCOMPILING)
  set(joining_linker ${GNU_LINKER})
endif()
add_custom_command(
  OUTPUT ${whole}
  COMMAND ${joining_linker} -r --force-group-allocation -o ${whole} ${objects} ${cuda_runtime}
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=l2chase_* ${whole}
  DEPENDS core ${back_end_parts} ${objects}
  COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(library_object DEPENDS ${whole})

foreach(kind shared static)
  string(TOUPPER ${kind} type)
  add_library(${kind} ${type} ${whole})
  add_dependencies(${kind} library_object)
  set_target_properties(${kind} PROPERTIES OUTPUT_NAME l2chase LINKER_LANGUAGE C)
  target_include_directories(${kind} INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${kind} PRIVATE ${system_libraries})
endforeach()
set_target_properties(shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 1 EXPORT_NAME l2chase)
set_target_properties(static PROPERTIES EXPORT_NAME l2chase_static)
target_link_options(shared PRIVATE LINKER:--as-needed)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/l2chase)
install(TARGETS shared static EXPORT l2chase)
install(FILES include/l2chase.h TYPE INCLUDE)
install(EXPORT l2chase NAMESPACE l2chase:: FILE l2chase-config.cmake DESTINATION ${package_folder})
write_basic_package_version_file(l2chase-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/l2chase-config-version.cmake DESTINATION ${package_folder})

# Its paths are relative to itself, so that an unpacked archive works wherever it lies.
file(RELATIVE_PATH to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN system_libraries " -l" private_libraries)
file(CONFIGURE OUTPUT l2chase.pc @ONLY CONTENT [[
libdir=${pcfiledir}/..
includedir=${pcfiledir}/@to_include@

Name: l2chase
Description: @PROJECT_DESCRIPTION@
Version: @PROJECT_VERSION@
Cflags: -I${includedir}
Libs: -L${libdir} -ll2chase
Libs.private: -l@private_libraries@
]])
install(FILES ${PROJECT_BINARY_DIR}/l2chase.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
