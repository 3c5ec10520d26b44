# Each test is named FOLDER/TOPIC after its file, FOLDER/test_TOPIC.*, and is labelled with the
# top folder. The folders of unit/ are those of src/.
# Where a tool is missing, the test is still listed, and is skipped with the reason.

find_package(Python3 3.8 COMPONENTS Interpreter QUIET)
find_path(CMOCKA_INCLUDE_DIR cmocka.h)
find_library(CMOCKA_LIBRARY cmocka)

# These measure, and would be disturbed by any test beside them.
set(serial_tests "^(gpu/.*|e2e/(sweep|output|report_cpu))$")
# These start first, so that none is left to run alone at the end.
set(slow_tests "^(fake_cuda/(profiles|ways_out)|fake_driver/.*|sass/.*|e2e/(plot|report))$")

set(binary ${PROJECT_BINARY_DIR}/l2chase)
set(environment L2CHASE=${binary} PYTHONDONTWRITEBYTECODE=1)
if(L2CHASE_SANITIZE)
  # By default a finding exits with 1, which tests expect of a run that fails.
  list(APPEND environment ASAN_OPTIONS=exitcode=99:allocator_may_return_null=1
                          UBSAN_OPTIONS=exitcode=99:print_stacktrace=1)
endif()

# Sets the caller's `name`. `lacking` is empty, or says what the test would need.
function(add_file_test source lacking)
  string(REGEX REPLACE "^(.+)/test_(.+)\\..+$" "\\1/\\2" name ${source})
  string(REGEX MATCH "^[^/]+" folder ${source})
  if(lacking)
    add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo
                                  "skipped: needs ${lacking}\n0 passed, 0 failed, 1 skipped")
    set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
  else()
    add_test(NAME ${name} COMMAND ${ARGN})
  endif()
  set_tests_properties(${name} PROPERTIES LABELS ${folder} ENVIRONMENT "${environment}" TIMEOUT 900)
  if(name MATCHES "${serial_tests}")
    set_tests_properties(${name} PROPERTIES RUN_SERIAL ON)
  elseif(name MATCHES "${slow_tests}")
    set_tests_properties(${name} PROPERTIES COST 100)
  endif()
  set(name ${name} PARENT_SCOPE)
endfunction()

function(add_cmocka_tests folder lacking)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${folder}/test_*.c)
  foreach(source IN LISTS sources)
    get_filename_component(stem ${source} NAME_WE)
    if(NOT lacking)
      add_executable(${folder}_${stem} ${source})
      target_link_libraries(${folder}_${stem} PRIVATE ${ARGN} test_support)
    endif()
    add_file_test(${source} "${lacking}" ${folder}_${stem})
  endforeach()
endfunction()

function(add_python_tests folder lacking)
  if(NOT Python3_FOUND)
    set(lacking "Python 3.8 or later")
  endif()
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${folder}/test_*.py)
  foreach(source IN LISTS sources)
    add_file_test(${source} "${lacking}" ${Python3_EXECUTABLE} run_unittest.py ${source})
    set_tests_properties(${name} PROPERTIES WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
                                            SKIP_RETURN_CODE 77)
  endforeach()
endfunction()

if(CMOCKA_INCLUDE_DIR AND CMOCKA_LIBRARY)
  file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
  add_library(test_support STATIC ${support_sources})
  target_include_directories(test_support PUBLIC . support)
  target_include_directories(test_support SYSTEM PUBLIC ${CMOCKA_INCLUDE_DIR})
  target_compile_definitions(test_support PUBLIC L2CHASE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(test_support PUBLIC program ${CMOCKA_LIBRARY})
else()
  set(lacks_cmocka cmocka)
endif()
add_executable(send_profile e2e/send_profile.c support/recorded_picture.c)
target_include_directories(send_profile PRIVATE support)
target_link_libraries(send_profile PRIVATE program no_cuda ${CMAKE_DL_LIBS} pthread)

file(GLOB stand_in_sources CONFIGURE_DEPENDS fake_cuda/*.c)
list(FILTER stand_in_sources EXCLUDE REGEX "/test_[^/]+$")
if(lacks_cmocka OR NOT cuda_headers)
  set(lacks_stand_in "cmocka and the CUDA headers")
elseif(stand_in_sources)
  add_library(cuda_stand_in OBJECT ${stand_in_sources})
  set_target_properties(cuda_stand_in PROPERTIES POSITION_INDEPENDENT_CODE OFF) # lets calls inline
  target_link_libraries(cuda_stand_in PRIVATE cuda_host test_support)
  target_link_options(cuda_stand_in INTERFACE LINKER:--wrap=host_now_ns,--wrap=cuda_is_on_the_bus,--wrap=cuda_driver
                      LINKER:--wrap=dlopen,--wrap=dlsym,--wrap=host_read_number)
endif()

# A library in the driver's place, and a program that uses it.
if(cuda_headers)
  add_library(fake_driver SHARED fake_driver/driver.c fake_driver/gpu.c fake_driver/graphs.c
                                 fake_driver/probes.c)
  set_target_properties(fake_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                                               LIBRARY_OUTPUT_DIRECTORY fake_driver)
  target_include_directories(fake_driver SYSTEM PUBLIC ${cuda_headers})
  target_link_libraries(fake_driver PRIVATE m)
  target_link_options(fake_driver PRIVATE LINKER:-Bsymbolic-functions) # as the real driver is
  find_path(cupti_headers cupti.h NO_CACHE NO_DEFAULT_PATH
            PATHS ${cuda_headers} ${CMAKE_CUDA_COMPILER_TOOLKIT_ROOT}/extras/CUPTI/include)
  if(cupti_headers)
    add_library(fake_cupti MODULE fake_driver/cupti.c)
    set_target_properties(fake_cupti PROPERTIES LIBRARY_OUTPUT_DIRECTORY fake_driver)
    target_include_directories(fake_cupti SYSTEM PRIVATE ${cupti_headers})
    target_link_libraries(fake_cupti PRIVATE fake_driver)
  endif()
  add_executable(fake_program fake_driver/program.c)
  set_target_properties(fake_program PROPERTIES RUNTIME_OUTPUT_DIRECTORY fake_driver)
  target_link_libraries(fake_program PRIVATE fake_driver m ${CMAKE_DL_LIBS})
else()
  set(lacks_headers "the CUDA headers")
endif()

if(CMAKE_CUDA_COMPILER)
  get_filename_component(toolkit_bin ${CMAKE_CUDA_COMPILER} DIRECTORY)
  list(APPEND environment "L2CHASE_ARCHITECTURES=${cuda_architectures}"
       "L2CHASE_TOOLKIT_PATH=${toolkit_bin}:${CMAKE_CUDA_COMPILER_TOOLKIT_ROOT}/bin")
else()
  set(lacks_cuda "a build with nvcc")
endif()

add_file_test(smoke/test_sweep.cmake "" ${CMAKE_COMMAND} -DL2CHASE=${binary}
              -P ${CMAKE_CURRENT_SOURCE_DIR}/smoke/test_sweep.cmake)
add_executable(print_snippet snippet/print.c)
target_link_libraries(print_snippet PRIVATE program)
add_file_test(snippet/test_compiles.cmake "${lacks_cuda}" ${CMAKE_COMMAND}
              -DPRINT=$<TARGET_FILE:print_snippet> -DNVCC=${CMAKE_CUDA_COMPILER}
              -P ${CMAKE_CURRENT_SOURCE_DIR}/snippet/test_compiles.cmake)
add_cmocka_tests(unit "${lacks_cmocka}" no_cuda)
add_cmocka_tests(fake_cuda "${lacks_stand_in}" cuda_host cuda_stand_in)
add_python_tests(fake_driver "${lacks_headers}")
add_python_tests(python "${lacks_cuda}")
add_python_tests(scripts "")
add_python_tests(source "")
add_python_tests(sass "${lacks_cuda}")
add_python_tests(e2e "")
add_python_tests(gpu "${lacks_cuda}")
