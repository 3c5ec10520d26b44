// Pieces of assembly for the L2 policy column of the operator tables.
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
