/* LD_PRELOAD puts this library before the driver. A program reaches a function of the driver in
 * three ways, and each leads to the wrapper here: by linking to it, through dlsym, and through
 * cuGetProcAddress, as CUDA's runtime does.
 *
 * CUPTI's callbacks would show the same calls. But they slow every launch, also of graphs, and
 * CUPTI serves one tool at a time, so the program could not use a profiler of its own. */
#include "intercept.h"

#include "base/macros.h"
#include "start.h"
#include "watch/driver_call.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum { NOT_FOUND = 500 }; /* the driver's error for a name that it lacks */

typedef uintptr_t word;
typedef void *dlsym_function(void *handle, const char *name);

enum {
#define CALL(name, ...) INDEX_##name,
#include "watch/calls.def"
    INDEX_cuGetProcAddress,    // NOLINT(readability-identifier-naming)
    INDEX_cuGetProcAddress_v2, // NOLINT(readability-identifier-naming)
    FUNCTION_COUNT
};

static int pass_on(size_t index, bool is_twin, struct driver_call *call, void *caller);

/* Once the hooks are off, which is for good, a wrapper only jumps to the driver. */
static void *_Atomic unhooked[FUNCTION_COUNT];

#define PARAMETERS_6 word a, word b, word c, word d, word e, word f
#define PARAMETERS_8 PARAMETERS_6, word g, word h
#define PARAMETERS_9 PARAMETERS_8, word i
#define PARAMETERS_10 PARAMETERS_9, word j
#define PARAMETERS_11 PARAMETERS_10, word k
#define WORDS_6 a, b, c, d, e, f
#define WORDS_8 WORDS_6, g, h
#define WORDS_9 WORDS_8, i
#define WORDS_10 WORDS_9, j
#define WORDS_11 WORDS_10, k
#define WRAPPER(name, count, ...)                                                                  \
    int name(PARAMETERS_##count)                                                                   \
    {                                                                                              \
        int (*direct)(PARAMETERS_##count) = (int (*)(PARAMETERS_##count))unhooked[INDEX_##name];   \
        if (direct)                                                                                \
            return direct(WORDS_##count);                                                          \
        return pass_on(INDEX_##name, strstr(#name, "_pt") != NULL,                                 \
                       &(struct driver_call){.words = {WORDS_##count}},                            \
                       __builtin_return_address(0));                                               \
    }
#define CALL WRAPPER
#include "watch/calls.def"
WRAPPER(cuGetProcAddress, 6, )
WRAPPER(cuGetProcAddress_v2, 6, )

static const struct {
    const char *name;
    void *wrapper;
} functions[FUNCTION_COUNT] = {
#define CALL(name, ...) {#name, (void *)(name)},
#include "watch/calls.def"
    {"cuGetProcAddress", (void *)cuGetProcAddress},
    {"cuGetProcAddress_v2", (void *)cuGetProcAddress_v2},
};

static void *_Atomic originals[FUNCTION_COUNT];
static dlsym_function *_Atomic next_dlsym;
static _Thread_local bool is_inside; /* a hook */

static bool is_cupti(size_t index)
{
    return functions[index].name[2] == 'p';
}

/* In a library that is loaded already, or in those that it needs. The handle is kept, so that what
 * was found stays valid. */
static void *find_in(const char *library, const char *name)
{
    void *handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
    return handle ? next_dlsym(handle, name) : NULL;
}

static void find_driver(void)
{
    static atomic_bool is_found;
    if (is_found || !find_in("libcuda.so.1", "cuInit"))
        return;
    for (size_t i = 0; i < FUNCTION_COUNT; i++)
        if (!is_cupti(i))
            originals[i] = find_in("libcuda.so.1", functions[i].name);
    dlerror(); /* the misses are not the program's */
    is_found = true;
}

/* By the address, since one name stands for several versions with other parameters. */
static void *wrapper_of(void *function)
{
    for (size_t i = 0; function && i < FUNCTION_COUNT; i++)
        if (originals[i] == function)
            return functions[i].wrapper;
    return function;
}

static void *dlsym_of_cuda(void *handle, const char *name)
{
    find_driver();
    void *function = next_dlsym(handle, name);
    for (size_t i = 0; function && i < FUNCTION_COUNT; i++)
        if (is_cupti(i) && function != functions[i].wrapper && !strcmp(name, functions[i].name))
            originals[i] = function;
    return wrapper_of(function);
}

#if defined(__x86_64__)
#define FIRST_GLIBC "GLIBC_2.2.5"
#define CHOOSE_AND_JUMP                                                                            \
    "endbr64; push %rdi; push %rsi; push %rsi; call intercept_choose_dlsym;"                       \
    "pop %rsi; pop %rsi; pop %rdi; jmp *%rax"
#elif defined(__aarch64__)
#define FIRST_GLIBC "GLIBC_2.17"
#define CHOOSE_AND_JUMP /* hint 34 is `bti c` */                                                   \
    "hint 34; stp x29, x30, [sp, #-32]!; stp x0, x1, [sp, #16]; bl intercept_choose_dlsym;"        \
    "mov x16, x0; ldp x0, x1, [sp, #16]; ldp x29, x30, [sp], #32; br x16"
#endif

/* What dlsym finds depends on who calls it, so ours must jump to the real one, which C cannot be
 * made to do. A sanitizer's runtime comes here before it can check anything. */
__asm__(".pushsection .text; .globl dlsym; .type dlsym, %function; .p2align 4\n"
        "dlsym: " CHOOSE_AND_JUMP "\n.size dlsym, . - dlsym; .popsection");

__attribute__((used, visibility("hidden"), no_sanitize("address", "undefined"))) dlsym_function *
intercept_choose_dlsym(void *handle, const char *name)
{
    if (!next_dlsym) { /* which is that of another preloaded library, if there is one */
        dlsym_function *first = (dlsym_function *)dlvsym(RTLD_NEXT, "dlsym", FIRST_GLIBC);
        next_dlsym = (dlsym_function *)first(RTLD_NEXT, "dlsym");
    }
    bool is_of_cuda = handle != RTLD_NEXT && handle != RTLD_DEFAULT && name && name[0] == 'c' &&
                      name[1] == 'u' && !is_inside;
    return is_of_cuda ? dlsym_of_cuda : next_dlsym;
}

/* A process can hold several CUPTIs, so the caller gets the one that it was linked with. */
static void *find_original(size_t index, void *caller)
{
    const char *name = functions[index].name;
    Dl_info library;
    void *function = dlsym(RTLD_NEXT, name);
    if (!function && dladdr(caller, &library))
        function = find_in(library.dli_fname, name);
    find_driver();
    dlerror();
    bool is_linked = function && function != functions[index].wrapper;
    return is_linked && (is_cupti(index) || !originals[index]) ? function : originals[index];
}

static int run(void *function, const word *w)
{
    return ((int (*)(PARAMETERS_11))function)(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8],
                                              w[9], w[10]);
}

static void enter_hooks(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    is_inside = true;
    pthread_once(&once, start_watching);
}

void intercept_note_range(bool begins)
{
    if (is_inside)
        return;
    enter_hooks();
    hooks_note_range(begins);
    is_inside = false;
}

static int pass_on(size_t index, bool is_twin, struct driver_call *call, void *caller)
{
    void *function = originals[index];
    if (!function || is_cupti(index))
        function = find_original(index, caller);
    if (!function || is_inside)
        return function ? run(function, call->words) : NOT_FOUND;
    if (index >= INDEX_cuGetProcAddress) {
        int result = run(function, call->words);
        void **found = (void **)call->words[1];
        if (result == 0)
            *found = wrapper_of(*found);
        return result;
    }
    call->index = index;
    call->has_thread_streams = is_twin;
    enter_hooks();
    bool is_hooked = hooks_before(call);
    is_inside = false;
    if (!is_hooked && !is_cupti(index))
        unhooked[index] = function;
    call->result = run(function, call->words);
    is_inside = true;
    if (is_hooked)
        hooks_after(call);
    is_inside = false;
    return call->result;
}
