#include "backends.h"

#include "base/error.h"

const struct backend *const backends[BACKENDS] = {&cuda_backend, &cpu_backend};

const struct backend *backend_of_kind(enum device_kind kind)
{
    size_t i = 0;
    while (i + 1 < BACKENDS && backends[i]->kind != kind)
        i++;
    return backends[i];
}

const struct backend *backend_found(void)
{
    size_t i = 0;
    for (; i + 1 < BACKENDS && error_none(); i++) {
        if ((backends[i]->is_fitted && backends[i]->is_fitted()) || backends[i]->count() > 0)
            break;
        error_clear();
    }
    return backends[i];
}
