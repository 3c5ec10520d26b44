/* Keeps the figures of a report, and runs the steps that find them. */
#include "figures.h"

#include "base/alloc.h"
#include "base/stats.h"
#include "base/units.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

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

static const struct figure *find_figure(const struct headlines *headlines, const char *words)
{
    struct phrase key = figure_key(words);
    for (size_t i = 0; i < headlines->figure_count; i++)
        if (strcmp(headlines->figures[i].key, key.text) == 0)
            return &headlines->figures[i];
    return NULL;
}

struct reading headlines_get(const struct headlines *headlines, const char *format, ...)
{
    struct phrase key = {""};
    va_list values;
    va_start(values, format);
    text_append_list(key.text, sizeof key.text, format, values);
    va_end(values);
    const struct figure *figure = find_figure(headlines, key.text);
    return figure ? figure->reading : reading_of(NAN, TRUST_INCONCLUSIVE);
}

static struct reading vetted(struct reading reading)
{
    if (!isfinite(reading.value))
        reading.trust = trust_worse(reading.trust, TRUST_INCONCLUSIVE);
    if (reading.trust >= TRUST_INCONCLUSIVE)
        return reading_of(NAN, reading.trust);
    return isfinite(reading.low + reading.high) ? reading
                                                : reading_of(reading.value, reading.trust);
}

void figure_add(struct headlines *headlines, const struct page_section *section, struct phrase key,
                struct phrase meaning, struct reading reading)
{
    struct figure figure = {.section = section, .reading = vetted(reading)};
    TEXT_APPEND(figure.key, "%s", figure_key(key.text).text);
    TEXT_APPEND(figure.meaning, "%s", meaning.text);
    if (find_figure(headlines, figure.key))
        return;
    if (reading.trust == TRUST_DISTURBED)
        figures_withhold(headlines, section, "some figures");
    struct figure *all = resize_array(headlines->figures, headlines->figure_count + 1, sizeof *all);
    if (!all)
        return;
    headlines->figures = all;
    all[headlines->figure_count++] = figure;
}

void figures_withhold(struct headlines *headlines, const struct page_section *section,
                      const char *what)
{
    headlines->is_doubtful[section - headlines->page->section] = true;
    result_warn(&headlines->words, "%s: %s " HEADLINES_WITHHELD "; measure again on an idle device",
                section->title, what);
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

bool rows_agree(const struct table *rows, size_t row, size_t other, const char *name)
{
    double a = table_number(rows, row, name), b = table_number(rows, other, name);
    return (a == b || (isnan(a) && isnan(b))) &&
           strcmp(table_text(rows, row, name), table_text(rows, other, name)) == 0;
}

static void add_clock(struct headlines *headlines, const struct page_section *section,
                      const char *name, const char *meaning)
{
    const struct table *rows = &section->result.rows;
    double *mhz = alloc_array(rows->row_count, sizeof *mhz);
    size_t count = 0;
    for (size_t row = 0; mhz && row < rows->row_count; row++)
        if (row_trust(rows, row) != TRUST_DISTURBED && table_number(rows, row, name) > 0)
            mhz[count++] = table_number(rows, row, name);
    if (count > 0) {
        double median = stats_median(mhz, count);
        figure_add(headlines, section, phrase_of("%s", name), phrase_of("%s", meaning),
                   (struct reading){median, mhz[0], mhz[count - 1], INTERVAL_RANGE, TRUST_OK});
    }
    free(mhz);
}

static void figures_of_clocks(struct headlines *headlines, const struct page_section *section)
{
    add_clock(headlines, section, COL(clock_mhz), "The SM's clock during the sweep");
    add_clock(headlines, section, COL(memory_clock_mhz),
              "The memory clock, as the driver states it");
}

/* Noisy rows are usual at the edges between levels, and a figure's interval allows for them. */
static void add_warnings(struct headlines *headlines, const struct page_section *section)
{
    for (const struct result_part *part = section->result.parts; part; part = part->next) {
        if (part->type != PART_WARNING || strncmp(part->text, "noisy:", strlen("noisy:")) == 0)
            continue;
        bool is_of_rows = strstr(part->text, " rows ") != NULL;
        result_warn(&headlines->words, "%s%s%s", is_of_rows ? section->title : "",
                    is_of_rows ? ": " : "", part->text);
    }
}

bool headlines_find(const struct page *page, struct headlines *headlines)
{
    static const struct {
        const char *section;
        figures_step *add;
    } steps[] = {{"sweep", figures_of_clocks},
                 {"sweep", figures_of_levels},
                 {"memories", figures_of_levels},
                 {"hist", figures_of_hist},
                 {"map", figures_of_map},
                 {"load", figures_of_load},
                 {"explain", answers_of_explain},
                 {"explain", figures_of_explain},
                 {"geometry", figures_of_geometry},
                 {"hops", figures_of_hops},
                 {"addresses", figures_of_addresses},
                 {"bandwidth", figures_of_bandwidth},
                 {"handoff", figures_of_handoff}};
    *headlines = (struct headlines){.page = page, .device_rows = &page->section[1].result.rows};
    for (const struct page_section *section = page->section + 1;
         section < page->section + page->count; section++) {
        add_warnings(headlines, section);
        for (size_t i = 0; section->result.rows.row_count > 0 && i < COUNT_OF(steps); i++)
            if (strcmp(steps[i].section, section->name) == 0)
                steps[i].add(headlines, section);
    }
    sentences_add(headlines);
    return error_status() == STATUS_OK;
}

void headlines_free(struct headlines *headlines)
{
    free(headlines->figures);
    free(headlines->levels);
    free(headlines->answers);
    result_free(&headlines->words);
}
