# Finds the CUDA Toolkit, chooses the architectures and defines the CUDA back end.

# One architecture of each generation, from Volta on, and PTX for those after the last.
# `all-major` will not do: it needs CMake 3.23, and in CUDA 12 it starts at sm_50.
function(choose_cuda_architectures)
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE listing)
  string(REGEX MATCHALL "[0-9]+" known "${listing}")
  if(NOT known)
    message(FATAL_ERROR "${CMAKE_CUDA_COMPILER} lists no architectures; name a working nvcc with "
                        "-DCMAKE_CUDA_COMPILER=PATH, or NOTFOUND for a CPU-only binary")
  endif()
  list(SORT known COMPARE NATURAL)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
    set(jetsons 72 87 101) # Tegra does not promise to run another chip's SASS.
  endif()
  set(last_major 6)
  foreach(architecture IN LISTS known)
    math(EXPR major "${architecture} / 10")
    if(major GREATER last_major)
      set(last_major ${major})
      set(newest ${architecture})
      list(APPEND chosen ${architecture}-real)
    elseif(architecture IN_LIST jetsons)
      list(APPEND chosen ${architecture}-real)
    endif()
  endforeach()
  set(CMAKE_CUDA_ARCHITECTURES ${chosen} ${newest}-virtual CACHE STRING "GPUs to build for")
endfunction()

# "80-real;90" becomes "sm_80 sm_90 compute_90".
function(name_cuda_architectures result)
  set(names ${CMAKE_CUDA_ARCHITECTURES})
  list(TRANSFORM names REPLACE "^([0-9]+[af]?)$" "sm_\\1 compute_\\1")
  list(TRANSFORM names REPLACE "^(.+)-real$" "sm_\\1")
  list(TRANSFORM names REPLACE "^(.+)-virtual$" "compute_\\1")
  list(JOIN names " " text)
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

function(add_chase_build build)
  add_library(chase_${build} OBJECT src/chase.cu)
  target_compile_definitions(chase_${build} PRIVATE CHASE_BUILD=${build})
  target_compile_options(chase_${build} PRIVATE ${ARGN})
endfunction()

# The kernels that run in other programs' contexts are loaded by the driver, from a bare image. CMake
# 3.22 cannot build one, so it is cut out of an ordinary object.
function(add_guest_image)
  set(image ${PROJECT_BINARY_DIR}/guest.fatbin)
  add_library(guest_kernels OBJECT src/device/cuda/guest_kernels.cu)
  add_custom_command(
    OUTPUT ${image}
    COMMAND ${CMAKE_OBJCOPY} -O binary --only-section=.nv_fatbin $<TARGET_OBJECTS:guest_kernels> ${image}
    DEPENDS guest_kernels $<TARGET_OBJECTS:guest_kernels>
    VERBATIM)
  set_source_files_properties(src/device/cuda/guest_image.c PROPERTIES
                              OBJECT_DEPENDS ${image} COMPILE_DEFINITIONS "GUEST_IMAGE_PATH=\"${image}\"")
endfunction()

# Sets `back_end_parts` to its object libraries, and `cuda_runtime` to the archive that they need.
function(add_cuda_back_end)
  add_chase_build(ca "SHELL:-Xptxas -dlcm=ca")
  add_chase_build(cg "SHELL:-Xptxas -dlcm=cg")
  add_chase_build(plain)
  file(GLOB sources CONFIGURE_DEPENDS src/device/cuda/kernels/*.cu)
  add_library(kernels OBJECT ${sources})
  set(back_end_parts chase_ca chase_cg chase_plain kernels cuda_host PARENT_SCOPE)
  add_guest_image()
  find_library(runtime cudart_static NO_CACHE REQUIRED
               HINTS ${CMAKE_CUDA_HOST_IMPLICIT_LINK_DIRECTORIES} ${CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES})
  set(cuda_runtime ${runtime} PARENT_SCOPE)
endfunction()

# A search that fails is not cached, so a toolkit that is installed later is found.
if(NOT DEFINED CMAKE_CUDA_COMPILER)
  find_program(nvcc NAMES $ENV{CUDACXX} nvcc
               HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT
               PATHS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda /opt/cuda
               PATH_SUFFIXES bin NO_CACHE)
  if(nvcc)
    set(CMAKE_CUDA_COMPILER ${nvcc} CACHE FILEPATH "nvcc, or NOTFOUND for a CPU-only binary")
  endif()
endif()

if(CMAKE_CUDA_COMPILER)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    choose_cuda_architectures()
  endif()
  set(CMAKE_CUDA_STANDARD 17)
  set(CMAKE_CUDA_STANDARD_REQUIRED ON)
  enable_language(CUDA)
  # The runtime is linked by name, into the libraries too. This must come after the test of the
  # compiler, which cannot link without it.
  set(CMAKE_CUDA_RUNTIME_LIBRARY None)
  # Compressed kernels would be unpacked at every start. Older toolkits compress only PTX anyway,
  # and their cuobjdump cannot read it uncompressed.
  if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12.9)
    add_compile_options("$<${for_cuda}:--no-compress>")
  endif()
  # Nothing then needs the C++ runtime. Linking it statically instead would raise the glibc needed,
  # and Red Hat's compilers come without that library.
  add_compile_options("$<${for_cuda}:-Xcompiler=-fno-exceptions,-fno-threadsafe-statics>")
  add_compile_options("$<${for_cuda}:--threads=0;-Wno-deprecated-gpu-targets>")
  set(cuda_version ${CMAKE_CUDA_COMPILER_VERSION})
  name_cuda_architectures(cuda_architectures)
  # Debian's and Ubuntu's nvcc names no folder, as its headers lie among the system's.
  find_path(cuda_headers cuda_runtime_api.h NO_CACHE REQUIRED
            HINTS ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES} ${CMAKE_CUDA_IMPLICIT_INCLUDE_DIRECTORIES}
                  ${CMAKE_CUDA_COMPILER_TOOLKIT_ROOT}/include ENV CPATH)
  message(STATUS "l2chase: CUDA ${cuda_version}, for ${cuda_architectures}")
else()
  message(NOTICE "l2chase: no nvcc, so this build is CPU-only (--device cpu). To measure a GPU, "
                 "install the CUDA Toolkit or configure with -DCMAKE_CUDA_COMPILER=/path/to/nvcc")
  # The tests of the CUDA host code need only the headers.
  find_path(cuda_headers cuda_runtime_api.h PATHS ENV CUDA_HOME /usr/local/cuda /opt/cuda
            PATH_SUFFIXES include NO_CACHE)
endif()

add_compile_definitions(L2CHASE_CUDA_VERSION="${cuda_version}"
                        L2CHASE_CUDA_ARCHITECTURES="${cuda_architectures}")

if(cuda_headers)
  file(GLOB cuda_host_sources CONFIGURE_DEPENDS src/device/cuda/*.c src/watch/*.c)
  list(FILTER cuda_host_sources EXCLUDE REGEX "/(absent|presence)\\.c$")
  add_library(cuda_host OBJECT EXCLUDE_FROM_ALL ${cuda_host_sources})
  target_include_directories(cuda_host SYSTEM PUBLIC ${cuda_headers})
endif()
