#include "figure.h"

#include "base/alloc.h"
#include "base/units.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

const struct quantity_info quantity_infos[] = {
    [QUANTITY_CYCLES] = {COL(latency_cycles), "cycles", 2},
    [QUANTITY_NS] = {COL(latency_ns), "ns", 3},
    [QUANTITY_BYTES] = {COL(halfway_bytes), "bytes", 0},
    [QUANTITY_CLOCK] = {COL(clock_mhz), "MHz", 1},
    [QUANTITY_BANDWIDTH] = {COL(bandwidth_gb_s), "GB/s", 1},
    [QUANTITY_PERCENT] = {"percent", "%", 1},
    [QUANTITY_SMS] = {COL(sms), "count", 0},
    [QUANTITY_PARTITIONS] = {"partitions", "count", 0},
    [QUANTITY_GROUPS] = {"groups", "count", 0},
    [QUANTITY_NONE] = {"", "", 0},
};

static const char *hedge(struct reading reading)
{
    return reading.trust == TRUST_NOISY ? "about " : "";
}

struct phrase reading_number(struct reading reading)
{
    double value = reading.value;
    int decimals = fabs(value) < 99.95 && fabs(value - round(value)) >= 0.05 ? 1 : 0;
    return phrase_of("%s%.*f", hedge(reading), decimals, value);
}

struct phrase reading_size(struct reading reading)
{
    return phrase_of("%s%s", hedge(reading), units_size(reading.value).text);
}

struct phrase figure_key(const char *words)
{
    struct phrase key = phrase_of("%s", words);
    for (unsigned char *c = (unsigned char *)key.text; *c; c++)
        *c = isalnum(*c) ? (unsigned char)tolower(*c) : '_';
    return key;
}

struct reading reading_shown(struct reading reading)
{
    if (!isfinite(reading.value))
        reading.trust = trust_worse(reading.trust, TRUST_INCONCLUSIVE);
    if (reading.trust >= TRUST_INCONCLUSIVE)
        return reading_of(NAN, reading.trust);
    return isfinite(reading.low + reading.high) ? reading
                                                : reading_of(reading.value, reading.trust);
}

const char *figures_text(struct figures *figures, const char *format, ...)
{
    struct phrase words = {""};
    va_list values;
    va_start(values, format);
    text_append_list(words.text, sizeof words.text, format, values);
    va_end(values);
    const char *kept = table_keep_text(&figures->texts, words.text);
    return kept ? kept : "";
}

const struct figure *figures_find(const struct figures *figures, const char *key)
{
    struct phrase wanted = figure_key(key);
    for (size_t i = 0; i < figures->count; i++)
        if (figures->list[i].key && strcmp(figures->list[i].key, wanted.text) == 0)
            return &figures->list[i];
    return NULL;
}

struct reading figures_get(const struct figures *figures, const char *format, ...)
{
    struct phrase key = {""};
    va_list values;
    va_start(values, format);
    text_append_list(key.text, sizeof key.text, format, values);
    va_end(values);
    const struct figure *figure = figures_find(figures, key.text);
    return figure ? reading_shown(figure->reading) : reading_of(NAN, TRUST_INCONCLUSIVE);
}

void figures_add(struct figures *figures, struct figure figure)
{
    struct figure *list = resize_array(figures->list, figures->count + 1, sizeof *list);
    if (!list)
        return;
    figures->list = list;
    figure.key = figure.key && !figures_find(figures, figure.key)
                     ? figures_text(figures, "%s", figure_key(figure.key).text)
                     : NULL;
    figure.experiment = figure.check.experiment = figures->experiment;
    figure.check.quantity = figure.quantity;
    list[figures->count++] = figure;
}

void figures_add_latency(struct figures *figures, struct figure cycles, struct reading ns)
{
    figures_add(figures, cycles);
    struct figure twin = cycles;
    twin.quantity = QUANTITY_NS;
    twin.reading = ns;
    twin.key = NULL;
    figures_add(figures, twin);
}

void figures_free(struct figures *figures)
{
    free(figures->list);
    table_free(&figures->texts);
    *figures = (struct figures){0};
}

enum trust row_trust(const struct table *rows, size_t row)
{
    const char *status = table_text(rows, row, COL(status));
    if (strcmp(status, "disturbed") == 0)
        return TRUST_DISTURBED;
    return !*status || strcmp(status, "ok") == 0 ? TRUST_OK : TRUST_NOISY;
}

struct reading row_reading(const struct table *rows, size_t row, const char *name)
{
    double value = table_number(rows, row, name);
    return reading_within(value, value * table_number(rows, row, COL(ci95_pct)) / 100,
                          row_trust(rows, row));
}

struct reading row_latency(const struct table *rows, size_t row, enum quantity unit)
{
    struct reading latency = row_reading(rows, row, quantity_infos[unit].column);
    if (latency.value > 0)
        return latency;
    bool has_other_unit = table_number(rows, row, COL(latency_cycles)) > 0 ||
                          table_number(rows, row, COL(latency_ns)) > 0;
    return reading_of(NAN, has_other_unit ? latency.trust : TRUST_DISTURBED);
}

bool row_has(const struct table *rows, size_t row, const char *name, const char *text)
{
    return strcmp(table_text(rows, row, name), text) == 0;
}

bool rows_agree(const struct table *rows, size_t row, size_t other, const char *name)
{
    double a = table_number(rows, row, name), b = table_number(rows, other, name);
    return (a == b || (isnan(a) && isnan(b))) &&
           strcmp(table_text(rows, row, name), table_text(rows, other, name)) == 0;
}
