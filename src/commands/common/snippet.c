#include "snippet.h"

#include <inttypes.h>
#include <stdio.h>

#define SET_WINDOW "cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &attr);\n"

struct snippet snippet_for(const struct setting *setting)
{
    struct snippet snippet = {""};
    if (setting->strategy == STRATEGY_STREAM_LOADS)
        snprintf(snippet.text, sizeof snippet.text,
                 "// In the kernels that read the other data. There is nothing to undo.\n"
                 "auto value = __ldcs(&other[i]);");
    else if (setting->window_bytes > 0)
        snprintf(snippet.text, sizeof snippet.text,
                 "// Before the kernels that read `hot` in `stream`:\n"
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
