#include "cupti.h"

#include "base/error.h"
#include "base/host.h"
#include "base/text.h"
#include "device/cuda/driver.h"
#include "driver_call.h"

#include <dlfcn.h>
#include <link.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* From cupti_callbacks.h, cupti_result.h and generated_cuda_meta.h. */
enum { DRIVER_DOMAIN = 1, MOST_IDS = 2048, OLDEST_MAJOR = 12 };
enum { MAX_LIMIT_REACHED = 12, MULTIPLE_SUBSCRIBERS = 39 }; /* by old versions, and by new ones */
enum { SAFE_TO_FINALIZE = 24 }; /* CUDA 12.6's. Earlier ones could crash a program with graphs. */
#define PATIENCE_NS 2e9

struct cupti_callback {
    int is_exit;
    const char *name;
    const void *parameters;
    const int *result;
};

struct cupti_launch {
    uintptr_t kernel;
    unsigned grid_block_and_shared[7];
    uintptr_t stream, arguments, extra;
};

typedef void cupti_handler(void *user, int domain, uint32_t id, const struct cupti_callback *data);

static struct {
    int (*subscribe)(void **subscriber, cupti_handler *handler, void *user);
    int (*get_name)(int domain, uint32_t id, const char **name);
    int (*enable)(uint32_t enables, void *subscriber, int domain, uint32_t id);
    int (*unsubscribe)(void *subscriber);
    int (*get_version)(uint32_t *version);
    int (*finalize)(void);
} cupti;

static const struct hooked_function {
    const char *name;
    size_t word_count;
} functions[] = {
#define CALL(name, words, ...) {#name, words},
#include "calls.def"
};

static void *library, *subscriber;
static uint16_t index_of[MOST_IDS];
static atomic_bool is_attached;
static atomic_int calls_under_way;
static _Thread_local bool is_hidden;
static _Thread_local void (*at_next_exit)(void);

struct library_search {
    const char *stem;
    struct phrase path;
};

static int note_if_named(struct dl_phdr_info *object, size_t size, void *user)
{
    (void)size;
    struct library_search *search = user;
    if (strstr(object->dlpi_name, search->stem))
        search->path = phrase_of("%s", object->dlpi_name);
    return *search->path.text;
}

/* "" if the process has no such library. */
static struct phrase loaded_path(const char *stem)
{
    struct library_search search = {stem, {""}};
    dl_iterate_phdr(note_if_named, &search);
    return search.path;
}

static void try_path(const char *path)
{
    if (!library && *path)
        library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

/* `root` is a toolkit, a conda prefix, or the folder of one of NVIDIA's wheels. */
static void try_under(const char *root, int newest_major)
{
    static const char *const places[] = {"lib", "lib64", "../cuda_cupti/lib", "extras/CUPTI/lib64",
                                         "../../extras/CUPTI/lib64"};
    for (int major = newest_major; root && *root && major >= OLDEST_MAJOR; major--)
        for (size_t i = 0; i < COUNT_OF(places); i++)
            try_path(phrase_of("%s/%s/libcupti.so.%d", root, places[i], major).text);
}

/* The program's own comes first, since a process can have only one of each name. It stays loaded,
 * as the driver may still refer to it. */
static bool find_library(void)
{
    static const char *const neighbours[] = {"/libcudart.so", "/libnvrtc.so", "/libcublas.so"};
    static const char *const roots[] = {"CONDA_PREFIX", "CUDA_HOME", "CUDA_PATH"};
    const char *named = getenv("L2CHASE_CUPTI");
    int version = 0;
    library = NULL;
    if (named && *named) {
        try_path(named);
        return library || failure(STATUS_DEVICE, "L2CHASE_CUPTI cannot be loaded: %s", dlerror());
    }
    cuda_driver()->cuDriverGetVersion(&version);
    try_path(loaded_path("/libcupti.so").text);
    for (size_t i = 0; i < COUNT_OF(neighbours); i++) {
        struct phrase path = loaded_path(neighbours[i]);
        if (*path.text) {
            *strrchr(path.text, '/') = '\0';
            try_under(phrase_of("%s/..", path.text).text, version / 1000);
        }
    }
    for (int major = version / 1000; major >= OLDEST_MAJOR; major--)
        try_path(phrase_of("libcupti.so.%d", major).text);
    for (size_t i = 0; i < COUNT_OF(roots); i++)
        try_under(getenv(roots[i]), version / 1000);
    try_under("/usr/local/cuda", version / 1000);
    dlerror(); /* the misses are not the program's */
    return library || failure(STATUS_DEVICE, "CUPTI was not found; install it with the CUDA "
                                             "Toolkit, or give its path in L2CHASE_CUPTI");
}

#define FIND(member, name) (*(void **)&cupti.member = dlsym(library, name))

static bool find_functions(void)
{
    return (FIND(subscribe, "cuptiSubscribe") && FIND(get_name, "cuptiGetCallbackName") &&
            FIND(enable, "cuptiEnableCallback") && FIND(unsubscribe, "cuptiUnsubscribe") &&
            FIND(get_version, "cuptiGetVersion") && FIND(finalize, "cuptiFinalize")) ||
           failure(STATUS_DEVICE, "the library found for CUPTI is another; check L2CHASE_CUPTI");
}

/* A parameter has a word of its own, unless a neighbour is narrow too, which matters only in
 * launches. The struct lies on the driver's stack, so the words after a short one can be read. */
static void read_words(const void *parameters, size_t count, const char *name, uintptr_t *words)
{
    const struct cupti_launch *launch = parameters;
    if (strncmp(name, "cuLaunch", 8) != 0 || count < 10) {
        memcpy(words, parameters, count * sizeof *words);
        return;
    }
    words[0] = launch->kernel;
    for (size_t i = 0; i < COUNT_OF(launch->grid_block_and_shared); i++)
        words[1 + i] = launch->grid_block_and_shared[i];
    memcpy(words + 8, (const char *)launch + offsetof(struct cupti_launch, stream),
           (count - 8) * sizeof *words);
}

static void on_call(void *user, int domain, uint32_t id, const struct cupti_callback *data)
{
    static _Thread_local struct driver_call call;
    static _Thread_local uint32_t hooked_id;
    (void)user;
    if (domain != DRIVER_DOMAIN || id >= MOST_IDS)
        return;
    if (at_next_exit && data->is_exit) {
        void (*run)(void) = at_next_exit;
        at_next_exit = NULL;
        run();
    } else if (!is_hidden && !data->is_exit && !hooked_id && is_attached) {
        const struct hooked_function *function = &functions[index_of[id]];
        call = (struct driver_call){index_of[id], strstr(function->name, "_pt") != NULL,
                                    .is_fixed = true};
        if (data->parameters)
            read_words(data->parameters, function->word_count, function->name, call.words);
        calls_under_way++;
        is_hidden = true;
        hooked_id = is_attached && hooks_before(&call) ? id : 0;
        is_hidden = false;
        calls_under_way -= !hooked_id;
    } else if (!is_hidden && data->is_exit && hooked_id == id) {
        call.result = *data->result;
        is_hidden = true;
        hooks_after(&call);
        is_hidden = false;
        hooked_id = 0;
        calls_under_way--;
    }
}

static int enable_functions(void)
{
    int result = 0;
    for (uint32_t id = 1; result == 0 && id < MOST_IDS; id++) {
        const char *name = NULL;
        if (cupti.get_name(DRIVER_DOMAIN, id, &name) != 0 || !name)
            continue;
        for (size_t i = 0; i < COUNT_OF(functions); i++)
            if (strcmp(name, functions[i].name) == 0) {
                index_of[id] = (uint16_t)i;
                result = cupti.enable(1, subscriber, DRIVER_DOMAIN, id);
            }
    }
    return result;
}

/* At the end of a harmless call to the driver. False if CUPTI did not report that. */
static bool run_in_callback(void (*run)(void))
{
    size_t limit = 0;
    at_next_exit = run;
    cuda_driver()->cuCtxGetLimit(&limit, CU_LIMIT_STACK_SIZE);
    bool has_run = !at_next_exit;
    at_next_exit = NULL;
    return has_run;
}

static void start_hooking(void)
{
    is_attached = true;
}

/* Until it is finalized, which is safe only in a callback, CUPTI slows every launch. */
static void unsubscribe_and_finalize(void)
{
    uint32_t version = 0;
    cupti.unsubscribe(subscriber);
    if (cupti.get_version(&version) == 0 && version >= SAFE_TO_FINALIZE)
        cupti.finalize();
}

bool cupti_attach(void)
{
    if (!find_library() || !find_functions())
        return false;
    int result = cupti.subscribe(&subscriber, on_call, NULL);
    if (result == MULTIPLE_SUBSCRIBERS || result == MAX_LIMIT_REACHED)
        return failure(STATUS_DEVICE, "another profiler is using CUPTI, or has used it in this "
                                      "process; run without it");
    if (result == 0) {
        result = enable_functions();
        if (result == 0 && run_in_callback(start_hooking))
            return true;
        cupti.unsubscribe(subscriber);
    }
    return failure(STATUS_DEVICE,
                   "CUPTI %s; give one that suits this GPU and driver in L2CHASE_CUPTI",
                   result ? phrase_of("failed with error %d", result).text : "reports no calls");
}

void cupti_detach(void)
{
    is_attached = false;
    for (double start_ns = host_now_ns();
         calls_under_way > 0 && host_now_ns() - start_ns < PATIENCE_NS;)
        sched_yield();
    if (!run_in_callback(unsubscribe_and_finalize))
        cupti.unsubscribe(subscriber);
}

void cupti_hide_calls(bool hides)
{
    is_hidden = hides;
}
