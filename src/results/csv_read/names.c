#include "names.h"

#include "base/macros.h"
#include "results/columns.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

void column_name(const char *title, char name[COLUMN_NAME_BYTES])
{
    size_t length = 0;
    unsigned char before = ' ';
    for (; *title && length + 2 < COLUMN_NAME_BYTES; title++) {
        unsigned char c = (unsigned char)*title;
        bool starts_word =
            !isalnum(before) || (isupper(c) && !isupper(before) && title[1] &&
                                 (islower(before) || islower((unsigned char)title[1])));
        if (isalnum(c) && starts_word && length > 0)
            name[length++] = '_';
        if (isalnum(c))
            name[length++] = (char)tolower(c);
        before = c;
    }
    name[length] = '\0';
}

bool column_marks_header(const char *name)
{
    return !strcmp(name, COL(ws_bytes)) || !strcmp(name, COL(latency_cycles)) ||
           !strcmp(name, COL(latency_ns)) || !strcmp(name, COL(run_id)) || !strcmp(name, COL(kind));
}

/* Keeps only the letters and digits, in lower case. */
static void squeeze(const char *title, char letters[COLUMN_NAME_BYTES])
{
    size_t length = 0;
    for (; *title && length + 1 < COLUMN_NAME_BYTES; title++)
        if (isalnum((unsigned char)*title) || (unsigned char)*title >= 0x80)
            letters[length++] = (char)tolower((unsigned char)*title);
    letters[length] = '\0';
}

bool column_titles_match(const char *title, const char *other)
{
    char letters[COLUMN_NAME_BYTES], other_letters[COLUMN_NAME_BYTES];
    squeeze(title, letters);
    squeeze(other, other_letters);
    return *letters && strcmp(letters, other_letters) == 0;
}

double unit_bytes_of(const char *word)
{
    static const char prefixes[] = "kmgt";
    const char *prefix = *word ? strchr(prefixes, tolower((unsigned char)*word)) : NULL;
    if (prefix)
        word += tolower((unsigned char)word[1]) == 'i' ? 2 : 1;
    bool is_bytes =
        !strcasecmp(word, "b") || !strcasecmp(word, "byte") || !strcasecmp(word, "bytes");
    if (prefix && (is_bytes || !*word))
        return ldexp(1, 10 * (int)(prefix - prefixes + 1));
    return is_bytes;
}

const char *unit_latency_column(const char *word)
{
    if (!strcasecmp(word, "ns") || !strcasecmp(word, "nsec") || !strcasecmp(word, "nanoseconds"))
        return COL(latency_ns);
    return !strcasecmp(word, "cycles") || !strcasecmp(word, "cyc") ? COL(latency_cycles) : NULL;
}

/* "ns per access" and "cycles/load" say no more than their units. */
static void drop_per_access(char *letters)
{
    static const char *const accesses[] = {"access", "load", "hop"};
    for (size_t i = 0; i < COUNT_OF(accesses); i++) {
        char *ending = strstr(letters, accesses[i]);
        if (ending && strcmp(ending, accesses[i]) == 0)
            ending[ending - letters >= 3 && strncmp(ending - 3, "per", 3) == 0 ? -3 : 0] = '\0';
    }
}

struct meaning column_meaning(const char *title)
{
    static const char *const sizes[] = {"ws",        "wss",      "workingset", "workingsetsize",
                                        "size",      "region",   "regionsize", "buffersize",
                                        "arraysize", "testsize", "footprint",  ""};
    static const char *const latencies[] = {"latency", "lat", ""};
    char letters[COLUMN_NAME_BYTES];
    squeeze(title, letters);
    for (const char *const *stem = sizes; *letters && stem < sizes + COUNT_OF(sizes); stem++) {
        const char *unit = strstr(letters, *stem) == letters ? letters + strlen(*stem) : NULL;
        /* Without a stem, one letter is more likely a variable than a unit. */
        if (unit && (!*unit || unit_bytes_of(unit) > 0) && letters[1])
            return (struct meaning){COL(ws_bytes), *stem, unit_bytes_of(unit)};
    }
    drop_per_access(letters);
    for (const char *const *stem = latencies; stem < latencies + COUNT_OF(latencies); stem++)
        if (strstr(letters, *stem) == letters && unit_latency_column(letters + strlen(*stem)))
            return (struct meaning){unit_latency_column(letters + strlen(*stem)), *stem, 0};
    return (struct meaning){NULL, "", 0};
}
