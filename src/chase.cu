// The pointer chase. One thread follows a chain, in which every load returns the next address:
//
//     at = next(at);
//     start = clock();
//     for (i = 0; i < hops; i++)
//         at = next(at);
//     latency = (clock() - start) / hops;
//
// `next` is below. That loop, unrolled, is time_hops in timed_loop.cuh, and every other mode uses
// it with a `next` of its own. chase_loop.cuh picks the SM and warms the chain first.
//
// This file is compiled three times: with -dlcm=ca, with -dlcm=cg and with no flag. CHASE_BUILD
// names the build, so that the three kernels cannot merge when linked.
#include "device/cuda/kernels/chase_loop.cuh"
#include "device/cuda/kernels/timed_loop.cuh"

#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)

namespace
{
struct built_hop : load_hop {
    // In assembly, because a load that the compiler can prove read-only ignores -dlcm.
    __device__ link next(link at)
    {
        asm volatile("ld.global.u64 %0, [%0];" : "+l"(at)::"memory");
        return at;
    }
};
} // namespace

CHASE_KERNEL(JOIN(chase_, CHASE_BUILD))
{
    chase<built_hop>(job);
}

const void *JOIN(kernel_chase_, CHASE_BUILD)(void)
{
    return (const void *)JOIN(chase_, CHASE_BUILD);
}
