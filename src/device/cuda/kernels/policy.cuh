// Pieces of assembly that depend on an operator's L2 policy, or on the architecture.
#pragma once

#include <cstdint>

#define POLICY_OPERAND_NONE(operand) ""
#define POLICY_OPERAND_FIRST(operand) ", " operand
#define POLICY_OPERAND_LAST(operand) ", " operand

// Whether the architecture being compiled has an operator. Its kernel is empty where not.
#ifdef __CUDA_ARCH__
#define ARCH_HAS(capability) (__CUDA_ARCH__ >= 10 * (capability))
#else
#define ARCH_HAS(capability) true
#endif

// Where a bulk copy lands. For sm_120, a copy that might go to another block's memory is a test and
// a call into the driver's code. Toolkits that are too old for sm_100 know no other kind.
#if __CUDA_ARCH__ >= 1000
#define OWN_SHARED "shared::cta"
#else
#define OWN_SHARED "shared::cluster"
#endif

__device__ __forceinline__ uint64_t policy_NONE()
{
    return 0;
}

__device__ __forceinline__ uint64_t policy_FIRST()
{
    uint64_t policy;
    asm("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(policy));
    return policy;
}

__device__ __forceinline__ uint64_t policy_LAST()
{
    uint64_t policy;
    asm("createpolicy.fractional.L2::evict_last.b64 %0, 1.0;" : "=l"(policy));
    return policy;
}
