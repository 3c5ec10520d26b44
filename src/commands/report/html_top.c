/* The first screen of the page. Its picture of the hierarchy is a styled table, so that it can be
 * copied as text, read aloud, and narrowed to a phone. */
#include "html.h"

#include "base/units.h"

#include <string.h>

static const char *const traffics[] = {"read", "write", "copy"};

struct hierarchy {
    const struct headlines *headlines;
    size_t count; /* the levels of the first sweep come first */
    double slowest_ns, most_gb_s;
};

static void add_text(struct phrase *facts, const struct table *rows, const char *before,
                     const char *name)
{
    if (*table_text(rows, 0, name))
        phrase_add(facts, " · ", "%s%s", before, table_text(rows, 0, name));
}

static void add_clock(struct phrase *facts, const char *name, struct reading mhz)
{
    if (isnan(mhz.value))
        return;
    phrase_add(facts, " · ", "%s %.0f MHz", name, mhz.value);
    if (mhz.high - mhz.low > 0.02 * mhz.value)
        TEXT_APPEND(facts->text, " (from %.0f to %.0f)", mhz.low, mhz.high);
}

static void put_device(FILE *stream, const struct headlines *headlines)
{
    const struct table *rows = headlines->device_rows;
    struct phrase facts = {""}, origin = {""};
    if (table_number(rows, 0, COL(sm_count)) > 0)
        facts = phrase_of("%.0f SMs", table_number(rows, 0, COL(sm_count)));
    add_clock(&facts, "SM clock", figures_get(&headlines->figures, "%s", COL(clock_mhz)));
    add_clock(&facts, "memory clock",
              figures_get(&headlines->figures, "%s", COL(memory_clock_mhz)));
    add_text(&facts, rows, "ECC ", COL(ecc));
    add_text(&facts, rows, "driver ", COL(driver));
    add_text(&origin, rows, "", COL(time));
    add_text(&origin, rows, "host ", COL(host));
    add_text(&origin, rows, "", COL(uuid));
    if (table_number(rows, 0, COL(sm)) >= 0)
        phrase_add(&origin, " · ", "from SM %.0f", table_number(rows, 0, COL(sm)));
    add_text(&origin, rows, "l2chase ", COL(version));
    if (*facts.text)
        html_element(stream, "p", "facts", facts.text);
    html_element(stream, "p", "origin", origin.text);
}

static double bandwidth_of(const struct hierarchy *all, const struct headline_level *level,
                           size_t traffic)
{
    return figures_get(&all->headlines->figures, "%s_%s_gb_s", level->key, traffics[traffic]).value;
}

static struct hierarchy survey(const struct headlines *headlines)
{
    struct hierarchy all = {.headlines = headlines};
    for (; all.count < headlines->level_count &&
           headlines->levels[all.count].section == &headlines->page->section[1];
         all.count++) {
        const struct headline_level *level = &headlines->levels[all.count];
        all.slowest_ns = fmax(all.slowest_ns,
                              figures_get(&headlines->figures, "%s_latency_ns", level->key).value);
        for (size_t i = 0; i < COUNT_OF(traffics); i++)
            all.most_gb_s = fmax(all.most_gb_s, bandwidth_of(&all, level, i));
    }
    return all;
}

static void put_bar(FILE *stream, const char *style, double share)
{
    if (share >= 0)
        fprintf(stream, "<span class=\"bar %s\" style=\"width: %.1f%%\"></span>", style,
                100 * share);
}

/* The blocks widen by equal steps: they show the order of the levels, not their scale. */
static void put_size(FILE *stream, const struct hierarchy *all, size_t index)
{
    const struct headline_level *level = &all->headlines->levels[index];
    struct reading fits = figures_get(&all->headlines->figures, "%s_fits_bytes", level->key);
    struct phrase note = {""};
    if (level->is_mixed)
        note = phrase_of("far hits and misses");
    else if (!isnan(level->reported_bytes))
        note = phrase_of("%s reported", units_size(level->reported_bytes).text);
    fprintf(stream, "<td><div class=\"block%s\" style=\"width: %.0f%%\">",
            level->is_mixed ? " mixed" : "", 30 + 70 * (double)(index + 1) / (double)all->count);
    if (!isnan(fits.value))
        html_element(stream, "b", NULL, reading_size(fits).text);
    else if (level->is_memory)
        html_element(stream, "span", NULL, "the rest");
    else
        html_element(stream, "i", NULL, "unknown");
    html_element(stream, "small", NULL, note.text);
    fputs("</div></td>\n", stream);
}

static void put_latency(FILE *stream, const struct hierarchy *all,
                        const struct headline_level *level)
{
    struct reading cycles = figures_get(&all->headlines->figures, "%s_latency_cycles", level->key);
    struct reading ns = figures_get(&all->headlines->figures, "%s_latency_ns", level->key);
    struct reading first = isnan(cycles.value) ? ns : cycles;
    fprintf(stream, "<td><b>%s %s</b> ", reading_number(first).text,
            isnan(cycles.value) ? "ns" : "cycles");
    if (!isnan(cycles.value + ns.value))
        fprintf(stream, "<small>%s ns</small>", reading_number(ns).text);
    put_bar(stream, "latency", ns.value / all->slowest_ns);
    fputs("</td>\n", stream);
}

static void put_bandwidth(FILE *stream, const struct hierarchy *all,
                          const struct headline_level *level)
{
    fputs("<td>", stream);
    for (size_t i = 0; i < COUNT_OF(traffics); i++) {
        double gb_s = bandwidth_of(all, level, i);
        if (isnan(gb_s))
            continue;
        fprintf(stream, "<div class=\"rate\"><small>%s</small> <b>%.0f</b> <span>", traffics[i],
                gb_s);
        put_bar(stream, "bandwidth", gb_s / all->most_gb_s);
        fputs("</span></div>", stream);
    }
    fputs("</td>\n", stream);
}

static void put_hierarchy(FILE *stream, const struct headlines *headlines)
{
    struct hierarchy all = survey(headlines);
    if (all.count == 0) {
        html_element(stream, "p", "warning", "The sweep gave no level that can be trusted.");
        return;
    }
    fprintf(stream,
            "<table class=\"hierarchy\">\n<tr><th>Level</th><th>What fits</th>"
            "<th>Latency of a load</th>%s</tr>\n",
            all.most_gb_s > 0 ? "<th>Bandwidth (GB/s)</th>" : "");
    for (size_t i = 0; i < all.count; i++) {
        fputs("<tr>", stream);
        html_element(stream, "td", "level", headlines->levels[i].name);
        put_size(stream, &all, i);
        put_latency(stream, &all, &headlines->levels[i]);
        if (all.most_gb_s > 0)
            put_bandwidth(stream, &all, &headlines->levels[i]);
        fputs("</tr>\n", stream);
    }
    fputs("</table>\n", stream);
}

static void put_words(FILE *stream, const struct result *words, enum part_type type,
                      const char *style)
{
    size_t count = 0;
    for (const struct result_part *part = words->parts; part; part = part->next)
        if (part->type == type) {
            if (count++ == 0)
                fprintf(stream, "<ul class=\"%s\">\n", style);
            html_element(stream, "li", NULL, part->text);
        }
    fputs(count ? "</ul>\n" : "", stream);
}

void html_write_top(FILE *stream, const struct headlines *headlines)
{
    fputs("<header id=\"hierarchy\">\n", stream);
    html_element(stream, "h1", NULL, headlines->page->title);
    put_device(stream, headlines);
    put_words(stream, &headlines->words, PART_WARNING, "warning");
    put_hierarchy(stream, headlines);
    put_words(stream, &headlines->words, PART_PARAGRAPH, "findings");
    fputs("</header>\n", stream);
}
