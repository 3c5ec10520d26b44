#include "experiments/profile/kernel_name.h"

#include "base/macros.h"
#include "scratch.h"

#include <string.h>

static void a_name_says_what_the_kernel_does(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"_ZN2at6native29vectorized_elementwise_kernelILi4ENS0_15CUDAFunctor_"
         "addIfEESt5arrayIPcLm3EEEEviT0_T1_",
         "elementwise add<float>"},
        {"_ZN2at6native18elementwise_kernelILi128ELi2EZNS0_22gpu_kernel_impl_nocastINS0_"
         "15CUDAFunctor_addIfEEEEvRNS_18TensorIteratorBaseERKT_EUliE_EEviT1_",
         "elementwise add<float>"},
        {"_ZN2at6native29vectorized_elementwise_kernelILi8ENS0_13BinaryFunctorIN3c104HalfES4_S4_"
         "NS0_15binary_internal10MulFunctorIfEEEESt5arrayIPcLm3EEEEviT0_T1_",
         "elementwise Binary Mul<Half>"},
        {"_ZN2at6native29vectorized_elementwise_kernelILi8EZZZNS0_62_GLOBAL__N__7d4ed096_23_"
         "ActivationSiluKernel_cu_751192d7_1559511silu_kernelERNS_18TensorIteratorBaseEENKUlvE_"
         "clEvENKUlvE3_clEvEUlN3c104HalfEE_St5arrayIPcLm2EEEEviT0_T1_",
         "elementwise silu<Half>"},
        {"_ZN2at6native13reduce_kernelILi512ELi1ENS0_8ReduceOpIN3c104HalfENS0_"
         "9ArgMaxOpsIfEEjlLi4ELi4EEEEEvT1_",
         "reduce ArgMax<Half>"},
        {"_ZN2at6native53_GLOBAL__N__21739cd4_20_layer_norm_kernel_cu_9c5ada8a28vectorized_layer_"
         "norm_kernelIN3c104HalfEfLb1EEEviT0_PKT_S8_S8_PS5_S9_PS6_",
         "layer_norm<Half>"},
        {"_Z17gemv2T_kernel_"
         "valIiiffffLi128ELi16ELi4ELi4ELb0ELb0E18cublasGemvParamsExIi30cublasGemvTensorStridedBatch"
         "edIKfES3_S1_IfEfEEvT11_T4_S7_",
         "gemv2T_val<float>"},
        {"_ZN8cusparse15csrmv_v3_kernelISt17integral_constantIbLb0EEiiffffvEEvNS_12KernelCoeffsIT5_"
         "EEPKT1_PKT0_S8_PKT2_S9_iiPKT3_PT4_PS6_PS4_",
         "csrmv_v3<float>"},
        {"_Z12scale_kernelPfi", "scale_kernel"},
        {"_ZN12_GLOBAL__N_17stencilILi8EdEEvPT0_", "stencil<8 double>"},
        {"_ZN7cutlass7Kernel2I42cutlass_80_tensorop_s1688gemm_64x64_tn_alnEEvNT_6ParamsE",
         "cutlass_80_tensorop_s1688gemm_64x64_tn_aln"},
        {"_ZN8internal5gemvx6kernelIifEENSt9enable_ifILb1EvE4typeET0_", "gemvx<float>"},
        {"triton_poi_fused_add_0", "triton_poi_fused_add_0"},
        {"_Zbroken<(", "_Zbroken<("},
        {"a,b\"c\n", "abc"},
        {"", "unnamed"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(kernel_name_brief(cases[i][0]).text, cases[i][1]);
}

static void a_long_name_is_cut_between_characters(void **state)
{
    (void)state;
    char symbol[302] = "a";
    for (size_t i = 1; i < 301; i += 2)
        memcpy(symbol + i, "\xc3\xa9", 3);
    assert_int_equal(strlen(kernel_name_brief(symbol).text), 95);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_says_what_the_kernel_does),
        cmocka_unit_test(a_long_name_is_cut_between_characters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
