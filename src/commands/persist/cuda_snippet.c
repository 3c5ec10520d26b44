#include "cuda_snippet.h"

#include <inttypes.h>
#include <stdio.h>

#define SET_WINDOW "cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &attr);\n"

struct snippet snippet_for(const struct setting *setting, double write_share)
{
    struct snippet snippet = {""};
    if (setting->strategy == STRATEGY_STREAM_LOADS || setting->strategy == STRATEGY_STREAM_ALL)
        snprintf(snippet.text, sizeof snippet.text,
                 "// In the kernels that pass over the other data. There is nothing to undo.%s%s",
                 write_share < 1 ? "\nauto value = __ldcs(&other[i]);" : "",
                 setting->strategy == STRATEGY_STREAM_ALL ? "\n__stcs(&out[i], result);" : "");
    else if (setting->window_bytes > 0)
        snprintf(
            snippet.text, sizeof snippet.text,
            "// Before the kernels that use `hot` in `stream`. For a CUDA graph, do this before\n"
            "// the capture, on the stream that is captured. A window set later, or on another\n"
            "// stream, is lost without an error, while the set-aside still has its cost.\n"
            "size_t old_limit = 0;\n"
            "cudaDeviceGetLimit(&old_limit, cudaLimitPersistingL2CacheSize);\n"
            "cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, %" PRIu64 ");\n"
            "cudaStreamAttrValue attr = {};\n"
            "attr.accessPolicyWindow.base_ptr = hot;\n"
            "attr.accessPolicyWindow.num_bytes = %" PRIu64 ";\n"
            "attr.accessPolicyWindow.hitRatio = %.6ff;\n"
            "attr.accessPolicyWindow.hitProp = cudaAccessPropertyPersisting;\n"
            "attr.accessPolicyWindow.missProp = cudaAccessPropertyStreaming;\n" SET_WINDOW
            "// After them:\n"
            "cudaStreamSynchronize(stream);\n"
            "attr.accessPolicyWindow.num_bytes = 0;\n" SET_WINDOW
            "cudaCtxResetPersistingL2Cache();\n"
            "cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, old_limit);",
            setting->set_aside_bytes, setting->window_bytes, setting->hit_ratio);
    return snippet;
}
