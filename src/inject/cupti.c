#include "cupti.h"

#include "base/error.h"
#include "base/text.h"
#include "device/cuda/driver.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

enum { DRIVER_DOMAIN = 1, OLDEST_MAJOR = 12 };
enum { MAX_LIMIT_REACHED = 12, MULTIPLE_SUBSCRIBERS = 39 }; /* by old versions, and by new ones */

enum { SAFE_TO_DETACH = 24 }; /* CUDA 12.6's. Earlier ones could crash a program that has graphs. */

static void *library, *subscriber;

struct loaded {
    const char *stem;
    struct phrase path;
};

static int note_if_named(struct dl_phdr_info *object, size_t size, void *user)
{
    (void)size;
    struct loaded *loaded = user;
    if (!strstr(object->dlpi_name, loaded->stem))
        return 0;
    loaded->path = phrase_of("%s", object->dlpi_name);
    return 1;
}

/* The path of a library that the process has loaded; "" if it has none. */
static struct phrase loaded_path(const char *stem)
{
    struct loaded loaded = {stem, {""}};
    dl_iterate_phdr(note_if_named, &loaded);
    return loaded.path;
}

static void try_path(const char *path)
{
    if (!library && path && *path)
        library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

/* `folder` holds the CUDA runtime, in a toolkit or in NVIDIA's wheels. */
static void try_near(const char *folder, int major)
{
    static const char *const places[] = {".", "../../cuda_cupti/lib", "../extras/CUPTI/lib64",
                                         "../../../extras/CUPTI/lib64"};
    for (size_t i = 0; *folder && i < COUNT_OF(places); i++)
        try_path(phrase_of("%s/%s/libcupti.so.%d", folder, places[i], major).text);
}

/* The program's own comes first, since a process can have only one of each name. */
static bool find_library(void)
{
    const char *named = getenv("L2CHASE_CUPTI");
    if (named && *named) {
        try_path(named);
        return library || failure(STATUS_DEVICE, "L2CHASE_CUPTI cannot be loaded: %s", dlerror());
    }
    try_path(loaded_path("/libcupti.so").text);
    struct phrase runtime = loaded_path("/libcudart.so");
    if (*runtime.text)
        *strrchr(runtime.text, '/') = '\0';
    const char *home = getenv("CUDA_HOME");
    int version = 0;
    cuda_driver()->cuDriverGetVersion(&version);
    for (int major = version / 1000; major >= OLDEST_MAJOR; major--)
        try_near(runtime.text, major);
    for (int major = version / 1000; major >= OLDEST_MAJOR; major--) {
        try_path(phrase_of("libcupti.so.%d", major).text);
        try_near(home ? phrase_of("%s/lib64", home).text : "", major);
        try_near("/usr/local/cuda/lib64", major);
    }
    dlerror(); /* the misses are not the program's */
    return library ||
           failure(STATUS_DEVICE, "CUPTI was not found; install it with the CUDA Toolkit, "
                                  "or give its path in L2CHASE_CUPTI");
}

bool cupti_subscribe(bool (*wants)(uint32_t id, const char *name),
                     void (*on_call)(void *, int domain, uint32_t id, const struct cupti_call *))
{
    if (!cuda_driver() || !find_library())
        return false;
    int (*subscribe)(void **, __typeof__(on_call), void *) = dlsym(library, "cuptiSubscribe");
    int (*get_name)(int, uint32_t, const char **) = dlsym(library, "cuptiGetCallbackName");
    int (*enable)(uint32_t, void *, int, uint32_t) = dlsym(library, "cuptiEnableCallback");
    if (!subscribe || !get_name || !enable)
        return failure(STATUS_DEVICE,
                       "the library found for CUPTI is not CUPTI; check L2CHASE_CUPTI");
    int result = subscribe(&subscriber, on_call, NULL);
    if (result == MULTIPLE_SUBSCRIBERS || result == MAX_LIMIT_REACHED)
        return failure(STATUS_DEVICE, "another profiler is using CUPTI; run without it");
    bool is_subscribed = result == 0;
    for (uint32_t id = 1; result == 0 && id < CUPTI_MOST_CALLS; id++) {
        const char *name = NULL;
        if (get_name(DRIVER_DOMAIN, id, &name) == 0 && name && wants(id, name))
            result = enable(1, subscriber, DRIVER_DOMAIN, id);
    }
    if (result != 0 && is_subscribed)
        cupti_leave(false);
    return result == 0 ||
           failure(STATUS_DEVICE,
                   "CUPTI failed with error %d; give one that suits the driver in L2CHASE_CUPTI",
                   result);
}

void cupti_leave(bool detaches)
{
    int (*get_version)(uint32_t *) = dlsym(library, "cuptiGetVersion");
    int (*finalize)(void) = dlsym(library, "cuptiFinalize");
    int (*unsubscribe)(void *) = dlsym(library, "cuptiUnsubscribe");
    uint32_t version = 0;
    if (detaches && get_version && finalize && get_version(&version) == 0 &&
        version >= SAFE_TO_DETACH)
        finalize();
    else if (unsubscribe)
        unsubscribe(subscriber);
}
