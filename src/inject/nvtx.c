/* NVTX loads the library that NVTX_INJECTION64_PATH names, and lets it fill its tables of
 * functions. These tell the hooks of the outermost range that has the name in L2CHASE_RANGE. */
#include "intercept.h"

#include "base/macros.h"

#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

/* From nvtx3/nvToolsExt.h and nvtx3/nvtxDetail/nvtxTypes.h. */
enum { CALLBACKS_TABLE = 1, CORE = 1, DOMAINS = 5, NO_DEPTH = -2 };
enum { MESSAGE_ASCII = 1, MESSAGE_WIDE, MESSAGE_REGISTERED };

typedef void (*nvtx_function)(void);

struct nvtx_callbacks {
    size_t size;
    int (*get_table)(int module, nvtx_function ***table, unsigned *count);
};

struct nvtx_event {
    uint64_t version_to_payload[4];
    int32_t message_type;
    const void *message;
};

/* The handle of a registered string, or of a started range, says no more than this. */
enum { OTHER = 1, WANTED };

static atomic_bool is_open;
/* Each domain has a stack in each thread. This one has so many ranges from ours upwards. */
static _Thread_local uintptr_t pushed_domain, pushed_count;

static uintptr_t judge_ascii(uintptr_t domain, const char *name)
{
    (void)domain;
    const char *wanted = getenv("L2CHASE_RANGE");
    return name && wanted && strcmp(name, wanted) == 0 ? WANTED : OTHER;
}

static uintptr_t judge_wide(uintptr_t domain, const wchar_t *name)
{
    char text[1024];
    return judge_ascii(domain, name && snprintf(text, sizeof text, "%ls", name) >= 0 ? text : NULL);
}

static uintptr_t judge_event(const struct nvtx_event *event)
{
    int type = event ? event->message_type : 0;
    return type == MESSAGE_ASCII        ? judge_ascii(0, event->message)
           : type == MESSAGE_WIDE       ? judge_wide(0, event->message)
           : type == MESSAGE_REGISTERED ? (uintptr_t)event->message
                                        : OTHER;
}

static uint64_t start(uintptr_t name)
{
    if (name != WANTED || atomic_exchange(&is_open, true))
        return OTHER;
    intercept_note_range(true);
    return WANTED;
}

static void end(uint64_t range)
{
    if (range != WANTED || !is_open)
        return;
    intercept_note_range(false);
    is_open = false;
}

static int push(uintptr_t domain, uintptr_t name)
{
    if (pushed_count > 0) {
        pushed_count += domain == pushed_domain;
    } else if (start(name) == WANTED) {
        pushed_domain = domain;
        pushed_count = 1;
    }
    return NO_DEPTH;
}

static int pop_in(uintptr_t domain)
{
    if (pushed_count > 0 && domain == pushed_domain && --pushed_count == 0)
        end(WANTED);
    return NO_DEPTH;
}

/* Domains of one name are one, so the handle is a hash of it. The default domain is 0. */
#define DOMAIN_MAKER(function, letter)                                                             \
    static uintptr_t function(const letter *name)                                                  \
    {                                                                                              \
        uintptr_t hash = 1;                                                                        \
        while (name && *name)                                                                      \
            hash = 1000003 * hash + 2 * (uintptr_t)*name++;                                        \
        return hash;                                                                               \
    }
DOMAIN_MAKER(make_ascii_domain, char)
DOMAIN_MAKER(make_wide_domain, wchar_t)

// clang-format off
static uint64_t start_event(const struct nvtx_event *event) { return start(judge_event(event)); }
static uint64_t start_ascii(const char *name) { return start(judge_ascii(0, name)); }
static uint64_t start_wide(const wchar_t *name) { return start(judge_wide(0, name)); }
static int push_event(const struct nvtx_event *event) { return push(0, judge_event(event)); }
static int push_ascii(const char *name) { return push(0, judge_ascii(0, name)); }
static int push_wide(const wchar_t *name) { return push(0, judge_wide(0, name)); }
static int pop(void) { return pop_in(0); }
static uint64_t start_in(uintptr_t domain, const struct nvtx_event *event) { (void)domain; return start_event(event); }
static void end_in(uintptr_t domain, uint64_t range) { (void)domain; end(range); }
static int push_in(uintptr_t domain, const struct nvtx_event *event) { return push(domain, judge_event(event)); }
// clang-format on

#define ENTRY(module, id, function)                                                                \
    {                                                                                              \
        module, id, (nvtx_function)(function)                                                      \
    }

/* Each library that uses NVTX has tables of its own, and calls this once. */
// NOLINTNEXTLINE(readability-identifier-naming)
int InitializeInjectionNvtx2(const void *(*get_export_table)(uint32_t id))
{
    static const struct {
        int module;
        unsigned id;
        nvtx_function function;
    } entries[] = {
        ENTRY(CORE, 4, start_event),
        ENTRY(CORE, 5, start_ascii),
        ENTRY(CORE, 6, start_wide),
        ENTRY(CORE, 7, end),
        ENTRY(CORE, 8, push_event),
        ENTRY(CORE, 9, push_ascii),
        ENTRY(CORE, 10, push_wide),
        ENTRY(CORE, 11, pop),
        ENTRY(DOMAINS, 2, start_in),
        ENTRY(DOMAINS, 3, end_in),
        ENTRY(DOMAINS, 4, push_in),
        ENTRY(DOMAINS, 5, pop_in),
        ENTRY(DOMAINS, 10, judge_ascii),
        ENTRY(DOMAINS, 11, judge_wide),
        ENTRY(DOMAINS, 12, make_ascii_domain),
        ENTRY(DOMAINS, 13, make_wide_domain),
    };
    const struct nvtx_callbacks *callbacks = get_export_table(CALLBACKS_TABLE);
    for (size_t i = 0; callbacks && i < COUNT_OF(entries); i++) {
        nvtx_function **table = NULL;
        unsigned count = 0;
        if (callbacks->get_table(entries[i].module, &table, &count) && entries[i].id < count)
            *table[entries[i].id] = entries[i].function;
    }
    return callbacks != NULL;
}
