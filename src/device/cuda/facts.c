#include "facts.h"

#include "base/host.h"

#include <stdio.h>

static void write_uuid(const char uuid[16], char *text)
{
    text += sprintf(text, "GPU");
    for (size_t i = 0; i < 16; i++) {
        bool starts_group = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
        text += sprintf(text, "%s%02x", starts_group ? "-" : "", (unsigned char)uuid[i]);
    }
}

static const char *why_no_persistence(const struct device_info *info)
{
    if (info->capability < 80)
        return "it needs compute capability 8.0";
    if (info->is_under_mps)
        return "under MPS only the server can set L2 aside";
    if (info->max_set_aside_bytes == 0 || info->max_window_bytes == 0)
        return "the driver sets no L2 aside, as under MIG";
    return NULL;
}

void facts_complete(struct device_info *info, const char uuid[16], int cuda_version)
{
    char module[32];
    host_read_value("/sys/module/nvidia/version", "", module, sizeof module);
    snprintf(info->driver, sizeof info->driver, "%s%sCUDA %d.%d", module, *module ? " " : "",
             cuda_version / 1000, cuda_version % 1000 / 10);
    write_uuid(uuid, info->uuid);
    info->no_persistence = why_no_persistence(info);
}
