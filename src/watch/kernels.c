#include "kernels.h"

#include "device/cuda/driver.h"
#include "experiments/profile/step.h"

enum { KEPT_KERNELS = 4096 };

static uint64_t generation = 1;

static void ask(struct kernel_facts *facts, void *kernel)
{
    const struct cuda_driver *cu = cuda_driver();
    bool can_tell = cu->cuFuncGetName && cu->cuKernelGetName && cu->cuFuncGetParamInfo &&
                    cu->cuKernelGetParamInfo;
    bool is_function = can_tell && cu->cuFuncGetName(&facts->name, kernel) == CUDA_SUCCESS;
    if (can_tell && !is_function)
        cu->cuKernelGetName(&facts->name, kernel);
    facts->name_hash =
        (uint32_t)((facts->name ? step_hash_text(facts->name) : step_mix((uintptr_t)kernel)) >> 32);
    size_t offset = 0, bytes = 0;
    __typeof__(cu->cuFuncGetParamInfo) describe =
        can_tell && cu->cuFuncGetParamInfo(kernel, 0, &offset, &bytes) == CUDA_SUCCESS
            ? cu->cuFuncGetParamInfo
            : cu->cuKernelGetParamInfo;
    while (can_tell && facts->parameter_count < KERNEL_MOST_PARAMETERS &&
           describe(kernel, facts->parameter_count, &offset, &bytes) == CUDA_SUCCESS)
        facts->parameter_bytes[facts->parameter_count++] = (uint16_t)bytes;
}

const struct kernel_facts *kernels_describe(void *kernel)
{
    static struct kernel_facts kept[KEPT_KERNELS];
    struct kernel_facts *facts = &kept[(step_mix((uintptr_t)kernel) >> 32) % KEPT_KERNELS];
    if (facts->kernel != kernel || facts->generation != generation) {
        *facts = (struct kernel_facts){kernel, .generation = generation};
        ask(facts, kernel);
    }
    return facts;
}

void kernels_forget(void)
{
    generation++;
}
