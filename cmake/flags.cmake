# Compiler flags for every target, tests included.

set(for_c "$<COMPILE_LANGUAGE:C>")
set(for_cuda "$<COMPILE_LANGUAGE:CUDA>")

include_directories(include src)
add_compile_definitions("$<${for_c}:_GNU_SOURCE>" L2CHASE_VERSION="${PROJECT_VERSION}")
add_compile_options("$<${for_c}:-Wall;-Wextra;-Wshadow;-Wconversion>"
                    "$<${for_cuda}:-Xcompiler=-Wall,-Wextra>")
# Or no function could be inlined, which the hooks inside a user's program would pay for.
add_compile_options("$<${for_c}:-fno-semantic-interposition>")

if(L2CHASE_WERROR)
  add_compile_options("$<${for_c}:-Werror>" "$<${for_cuda}:--Werror=all-warnings>")
endif()

if(L2CHASE_SANITIZE)
  # gcc leaves float-cast-overflow out of `undefined`.
  set(sanitizers -fsanitize=address -fsanitize=undefined -fsanitize=float-cast-overflow)
  add_compile_options(
    "$<${for_c}:${sanitizers};-fno-sanitize-recover=all;-fno-omit-frame-pointer;-O1;-g>")
  # Older ASan runtimes crash at random under the wide address randomisation of newer kernels.
  add_link_options(${sanitizers} -no-pie)
endif()
