#include "columns.h"

#include "base/macros.h"

#include <string.h>
#include <strings.h>

/* The list leaves ROLE_ out of its entries. */
enum {
    MEASUREMENT = ROLE_MEASUREMENT,
    IDENTITY = ROLE_IDENTITY,
    MODEL = ROLE_MODEL,
    SETTING = ROLE_SETTING,
    CONTEXT = ROLE_CONTEXT,
    CUT_TO_SIZE = ROLE_CUT_TO_SIZE,
    DERIVED = ROLE_DERIVED,
};

const struct column_spec column_specs[COLUMN_IDS] = {
#define COLUMN(name, content, decimals, ...)                                                       \
    {#name, CONTENT_##content, decimals, .roles = __VA_ARGS__},
#include "columns.def"
};

const struct column_spec *column_spec_of(const char *name)
{
    for (const struct column_spec *spec = column_specs; spec < column_specs + COLUMN_IDS; spec++)
        if (*spec->name == *name && strcmp(spec->name, name) == 0)
            return spec;
    return NULL;
}

enum content column_content(const char *name)
{
    static const struct {
        const char *unit;
        enum content content;
    } units[] = {{"_share", CONTENT_REAL}, {"_us", CONTENT_REAL},      {"_mhz", CONTENT_REAL},
                 {"_gb_s", CONTENT_REAL},  {"_bytes", CONTENT_BYTES},  {"_ns", CONTENT_SIGNED},
                 {"_pct", CONTENT_SIGNED}, {"_cycles", CONTENT_SIGNED}};
    const struct column_spec *spec = column_spec_of(name);
    if (spec)
        return spec->roles & ROLE_DERIVED ? CONTENT_OTHER : spec->content;
    for (const char *tail = strchr(name, '_'); tail; tail = strchr(tail + 1, '_'))
        for (size_t i = 0; i < COUNT_OF(units); i++)
            if (strcmp(tail, units[i].unit) == 0)
                return units[i].content;
    return CONTENT_OTHER;
}

const char *column_keyword(const char *text)
{
    // clang-format off
    static const char *const keywords[] = {
        /* verdict */ "clear", "different", "inconclusive", "leave", "one partition", "pin", "rule",
                      "same", "stream",
        /* level */   "DRAM", "L1", "L2",
        /* case */    "as found", "copies", "map", "reads", "staircase", "the largest", "writes",
        /* unit */    "bytes", "cycles", "ns",
    };
    // clang-format on
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (strcasecmp(text, keywords[i]) == 0)
            return keywords[i];
    return text;
}

bool column_describes_setup(const struct column_spec *spec)
{
    return spec->roles & (ROLE_IDENTITY | ROLE_SETTING);
}

bool column_parts_curves(const struct column_spec *spec)
{
    return column_describes_setup(spec) && !(spec->roles & ROLE_CUT_TO_SIZE);
}
