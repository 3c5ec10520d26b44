#include "own_settings.h"

#include "base/units.h"

#include <string.h>

static struct {
    bool exist, has_limit, has_persisting_lines;
    uint64_t found_bytes, set_aside_bytes, longest_window_bytes;
} own;

void own_settings_note_limit(uint64_t before_bytes, uint64_t bytes)
{
    own.found_bytes = own.has_limit ? own.found_bytes : before_bytes;
    own.has_limit = true;
    own.exist |= bytes > own.found_bytes;
    own.set_aside_bytes = bytes;
}

void own_settings_note_window(const CUaccessPolicyWindow *window)
{
    if (window->num_bytes == 0 || (window->hitProp == CU_ACCESS_PROPERTY_NORMAL &&
                                   window->missProp == CU_ACCESS_PROPERTY_NORMAL))
        return;
    own.exist = true;
    own.has_persisting_lines |= window->hitProp == CU_ACCESS_PROPERTY_PERSISTING;
    own.longest_window_bytes = max_u64(own.longest_window_bytes, window->num_bytes);
}

void own_settings_note_kernel(const char *name)
{
    if (name && strcmp(name, "l2chase_mark") == 0)
        own.exist = own.has_persisting_lines = true;
}

bool own_settings_exist(void)
{
    return own.exist;
}

/* A window of a whole power of two at the limit is accepted and then ignored; see
 * docs/persistence.md. GPUs whose limit lies 4 KiB below one have no such length. */
static uint64_t longest_working_window(void)
{
    const struct cuda_driver *cu = cuda_driver();
    CUdevice device = 0;
    int limit = 0;
    if (cu->cuCtxGetDevice(&device) != CUDA_SUCCESS ||
        cu->cuDeviceGetAttribute(&limit, CU_DEVICE_ATTRIBUTE_MAX_ACCESS_POLICY_WINDOW_SIZE,
                                 device) != CUDA_SUCCESS ||
        limit <= 0)
        return UINT64_MAX;
    return (uint64_t)limit - (pow2_floor((uint64_t)limit) == (uint64_t)limit ? 4 * KIB : 0);
}

struct phrase own_settings_idle_window(void)
{
    uint64_t longest = longest_working_window();
    if (own.longest_window_bytes <= longest)
        return (struct phrase){""};
    return phrase_of(
        "it sets a window of %s, which is too long to have any effect; keep it to %llu bytes",
        units_size((double)own.longest_window_bytes).text, (unsigned long long)longest);
}

struct phrase own_settings_idle_set_aside(void)
{
    if (own.set_aside_bytes <= own.found_bytes || own.has_persisting_lines)
        return (struct phrase){""};
    return phrase_of("it raises the set-aside from %s to %s but sets no persisting window; unless "
                     "its kernels use evict_last, that can only slow those that write",
                     units_size((double)own.found_bytes).text,
                     units_size((double)own.set_aside_bytes).text);
}
