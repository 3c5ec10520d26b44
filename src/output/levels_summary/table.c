/* The levels for people, in as few lines as will hold them. */
#include "findings.h"

#include "output/terminal.h"

#include <string.h>

static bool reads_alike(const struct table *rows, int column, size_t row, size_t other_row)
{
    if (column < 0 ||
        table_number_at(rows, row, column) == table_number_at(rows, other_row, column))
        return true;
    struct cell_text own;
    struct cell_text other;
    return strcmp(write_cell(&rows->columns[column], row, &own),
                  write_cell(&rows->columns[column], other_row, &other)) == 0;
}

/* Whether a heading needs this column to differ from another curve's. It needs the UUID only if the
 * other has the same device name, and the run's id only if the other is from the same file. */
static bool tells_apart(const struct table *rows, int column, size_t row,
                        const struct curves *curves)
{
    const char *name = rows->columns[column].name;
    int within = strcmp(name, "uuid") == 0     ? table_find(rows, COL(device))
                 : strcmp(name, "run_id") == 0 ? table_find(rows, COL(file))
                                               : -1;
    for (size_t i = 0; i < curves->count; i++) {
        size_t other_row = curves->curve[i].setup_row;
        if (reads_alike(rows, within, row, other_row) && !reads_alike(rows, column, row, other_row))
            return true;
    }
    return false;
}

void levels_summary_show_heading(struct result *result, const struct setup *setup,
                                 const struct curves *curves)
{
    const struct table *rows = setup->rows;
    size_t row = setup->curve[0]->setup_row;
    struct phrase heading = phrase_of("%s", table_text(rows, row, COL(device)));
    for (size_t i = 0; i < COLUMN_IDS; i++) {
        const char *name = column_specs[i].name;
        int column = column_describes_setup(&column_specs[i]) ? table_find(rows, name) : -1;
        if (column < 0 || strcmp(name, "device") == 0 || !tells_apart(rows, column, row, curves))
            continue;
        struct cell_text buffer;
        const char *text = write_cell(&rows->columns[column], row, &buffer);
        if (*text)
            phrase_add(&heading, ", ", "%s %s", write_heading(name).text, text);
    }
    if (*heading.text)
        result_heading(result, "%s", heading.text);
}

static struct phrase heading_of(const char *mode, const char *unit)
{
    return phrase_of("%.40s%s%s", mode, *mode ? " " : "", unit);
}

static void put_level(struct table *table, const char *mode, const struct level *level)
{
    bool has_cycles = !isnan(level->latency_cycles);
    table_put_text(table, "level", level->name);
    table_put_real(table, heading_of(mode, "cycles").text, level->latency_cycles, 1);
    table_put_real(table, heading_of(has_cycles ? "" : mode, "ns").text, level->latency_ns, 1);
    table_put_bytes(table, "fits", level->fits_bytes);
    table_put_bytes(table, "half-way", level->halfway_bytes);
    table_put_bytes(table, "reported", level->reported_bytes);
}

/* The other mode's latency is the base's plus the paired difference, so that the row adds up. */
static void put_difference(struct table *table, const char *mode, const struct level *level,
                           const struct difference *difference)
{
    bool has_cycles = !isnan(level->latency_cycles);
    table_put_real(table, heading_of(mode, has_cycles ? "cycles" : "ns").text,
                   level_latency(level) + (has_cycles ? difference->cycles : difference->ns), 1);
    table_put_text(table, "difference", difference_text(difference).text);
}

static void write_curve(FILE *stream, const struct read_curve *read,
                        const struct differences *of_cg)
{
    struct table table = {0};
    for (size_t i = 0; i < read->levels.count && table_add_row(&table); i++) {
        const struct level *level = &read->levels.level[i];
        put_level(&table, read->curve.mode, level);
        for (size_t j = 0; j < of_cg->count; j++)
            if (strcmp(of_cg->at[j].level, level->name) == 0)
                put_difference(&table, "cg", level, &of_cg->at[j]);
    }
    if (table.row_count > 0) {
        fputs(ftell(stream) > 0 ? "\n" : "", stream);
        write_text_table(stream, &table, NULL, (struct text_style){0});
    }
    table_free(&table);
}

bool setup_is_side_by_side(const struct setup *setup)
{
    return setup->count == 2 && strcmp(setup->curve[0]->curve.mode, "ca") == 0 &&
           strcmp(setup->curve[1]->curve.mode, "cg") == 0 && setup->curve[0]->levels.count > 0 &&
           setup_differences(setup, 1).count > 0;
}

void levels_summary_show_levels(struct result *result, const struct setup *setup)
{
    char text[32768] = ""; /* for the most modes, levels and characters in a mode's name */
    FILE *stream = fmemopen(text, sizeof text - 1, "w");
    if (!stream) {
        error_record(STATUS_FAILED, "out of host memory for the summary; free some");
        return;
    }
    bool is_side_by_side = setup_is_side_by_side(setup);
    struct differences differences = {0};
    if (is_side_by_side)
        differences = setup_differences(setup, 1);
    for (size_t i = 0; i < (is_side_by_side ? 1 : setup->count); i++)
        write_curve(stream, setup->curve[i], &differences);
    fclose(stream);
    if (*text)
        result_verbatim(result, "%s", text);
}
