cmake_minimum_required(VERSION 3.22...4.0)

if(CMAKE_SOURCE_DIR STREQUAL CMAKE_BINARY_DIR)
  message(FATAL_ERROR "Building here would overwrite the Makefile; remove CMakeCache.txt and "
                      "CMakeFiles, and run `cmake -B build`")
endif()

set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, Debug, RelWithDebInfo or MinSizeRel")
project(l2chase VERSION 1.1.0 DESCRIPTION "Profiler of GPU memory latency" LANGUAGES C)

option(L2CHASE_TESTS "Build the tests" OFF)
option(L2CHASE_SANITIZE "Build the host code with ASan and UBSan" OFF)
option(L2CHASE_WERROR "Make warnings errors" OFF)

set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_SKIP_RPATH ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)

include(GNUInstallDirs)
include(cmake/flags.cmake)
include(cmake/cuda.cmake)

file(GLOB plot_scripts CONFIGURE_DEPENDS plots/*.gp)
# The list is a file of its own so that removing a script also regenerates the table.
file(CONFIGURE OUTPUT plot_scripts.txt CONTENT "@plot_scripts@" @ONLY)
add_custom_command(
  OUTPUT embedded_plots.c
  COMMAND ${CMAKE_COMMAND} -DLIST=plot_scripts.txt -DOUTPUT=embedded_plots.c
          -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${plot_scripts} ${PROJECT_BINARY_DIR}/plot_scripts.txt cmake/embed.cmake
  VERBATIM)

# The measuring core, which is the library, and the program around it. The back end for CUDA is
# apart from both, so that tests can put another in its place.
set(core_folders "api|experiments|measure|analysis|device|chain|base")
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} src/*.c)
list(FILTER core_sources EXCLUDE REGEX "^src/(main\\.c|device/cuda/|inject/|watch/)")
set(program_sources ${core_sources})
list(FILTER core_sources INCLUDE REGEX "^src/(${core_folders})")
list(REMOVE_ITEM program_sources ${core_sources})
add_library(core OBJECT ${core_sources} src/device/cuda/presence.c)
add_library(program STATIC ${program_sources} src/inject/message.c embedded_plots.c
                           $<TARGET_OBJECTS:core>)
target_link_libraries(program PUBLIC m ${CMAKE_DL_LIBS})

add_library(no_cuda OBJECT src/device/cuda/absent.c src/watch/absent.c)
if(CMAKE_CUDA_COMPILER)
  add_cuda_back_end()
else()
  set(back_end_parts no_cuda)
endif()

add_executable(l2chase src/main.c)
target_link_libraries(l2chase PRIVATE program ${back_end_parts} ${cuda_runtime} ${CMAKE_DL_LIBS}
                                      pthread rt)
target_link_options(l2chase PRIVATE LINKER:--as-needed)

include(cmake/library.cmake)
include(cmake/inject.cmake)
include(cmake/package.cmake)
if(SKBUILD)
  include(cmake/wheel.cmake)
endif()

if(L2CHASE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
