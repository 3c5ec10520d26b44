/* Takes the CUDA back end's place in a build without the CUDA Toolkit. */
#include "base/error.h"
#include "device/device.h"

int gpu_count(void)
{
    error_record(STATUS_DEVICE, "this l2chase was built without CUDA; rebuild it with the CUDA "
                                "Toolkit, or measure the host with --device cpu");
    return 0;
}

bool gpu_describe(int index, struct device_info *info)
{
    *info = (struct device_info){.index = index};
    return index < gpu_count();
}

struct device *gpu_open(int index)
{
    (void)index;
    gpu_count();
    return NULL;
}
