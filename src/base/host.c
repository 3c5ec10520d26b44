#include "host.h"

#include "text.h"
#include "units.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

double host_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

bool host_read_value(const char *path, const char *key, char *value, size_t size)
{
    value[0] = '\0';
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    char line[512];
    bool found = false;
    while (!found && fgets(line, sizeof line, file))
        found = strncmp(line, key, strlen(key)) == 0;
    fclose(file);
    if (found) {
        const char *rest = line + strlen(key);
        rest += strspn(rest, " \t:");
        snprintf(value, size, "%.*s", (int)strcspn(rest, "\n"), rest);
    }
    return found;
}

uint64_t host_read_number(const char *path, const char *key)
{
    char value[64];
    host_read_value(path, key, value, sizeof value);
    return strtoull(value, NULL, 10);
}

uint64_t host_free_bytes(void)
{
    uint64_t free_bytes = host_read_number("/proc/meminfo", "MemAvailable") * KIB;
    /* A container's limit is on the root of the control groups, and a batch job's further down. */
    char group[512];
    host_read_value("/proc/self/cgroup", "0::", group, sizeof group);
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        uint64_t limit_bytes =
            host_read_number(phrase_of("/sys/fs/cgroup%s/memory.max", group).text, "");
        free_bytes = limit_bytes ? min_u64(limit_bytes, free_bytes) : free_bytes;
    }
    return free_bytes;
}
