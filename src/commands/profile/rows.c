#include "rows.h"

#include "app/rows.h"
#include "experiments/profile/summary.h"

#include <math.h>
#include <stdlib.h>

static void put_times(struct table *table, struct picture_time time, struct picture_time cold,
                      struct picture_time warm)
{
    table_put(table, COL(time_us), time.ns / 1e3);
    table_put(table, COL(cold_us), cold.ns / 1e3);
    table_put(table, COL(warm_us), warm.ns / 1e3);
    table_put(table, COL(time_ci95_us), time.ci95_ns / 1e3);
    table_put(table, COL(cold_ci95_us), cold.ci95_ns / 1e3);
    table_put(table, COL(warm_ci95_us), warm.ci95_ns / 1e3);
}

static void put_buffer(struct table *rows, const struct buffer_map *map,
                       const struct launch_row *row)
{
    static const struct step_buffer none;
    const struct step_buffer *buffer = row->buffer ? &map->buffers[row->buffer - 1] : &none;
    double empty = row->buffer ? 0 : NAN;
    table_put(rows, COL(buffer), empty + row->buffer);
    table_put(rows, COL(address), empty + (double)buffer->address);
    table_put(rows, COL(buffer_bytes), empty + (double)buffer->bytes);
    table_put(rows, COL(resident_pct), 100 * row->use.resident_share);
    table_put(rows, COL(resident_ci95_pct), 100 * row->use.resident_ci95);
    table_put(rows, COL(used_address), empty + (double)row->use.address);
    table_put(rows, COL(used_bytes), empty + (double)row->use.bytes);
    table_put(rows, COL(touched_pct), 100 * row->use.touched_share);
    table_put(rows, COL(written), empty + row->use.is_written);
    table_put(rows, COL(size_guessed), empty + row->use.is_size_guessed);
}

static void put_step(struct table *table, const struct findings *findings)
{
    const struct picture *picture = findings->picture;
    static const char *const steps[] = {"equal", "vary", "none"};
    double empty = isnan(findings->rest_share) ? NAN : 0;
    table_put_text(table, COL(steps), steps[picture->steps]);
    table_put(table, COL(step_us), empty + picture->step.ns / 1e3);
    table_put(table, COL(step_ci95_us), empty + picture->step.ci95_ns / 1e3);
    table_put(table, COL(other_pct), 100 * picture->other_share);
    table_put(table, COL(overlap), picture->has_overlap);
    table_put(table, COL(empty_us), picture->empty_ns / 1e3);
    table_put(table, COL(dram_gb_s), picture->dram_bytes_per_ns);
}

/* A symbol can have thousands of letters, so it stands only in the first row of its kernel. */
static bool is_first_of_kernel(const struct findings *findings, const struct launch_row *row)
{
    uint32_t first = 0;
    while (findings->kernel_of[first] != findings->kernel_of[row->launch])
        first++;
    return first == row->launch && (row == findings->map.rows || row[-1].launch != first);
}

static void put_row(struct result *result, const struct findings *findings,
                    const struct launch_row *row, pid_t pid)
{
    static const char *const works[] = {"kernel", "graph", "transfer"};
    const struct picture_launch *launch = &findings->picture->launches[row->launch];
    const struct merged_kernel *kernel = &findings->kernels[findings->kernel_of[row->launch]];
    struct table *rows = &result->rows;
    table_add_row(rows);
    table_put(rows, COL(launch), row->launch + 1);
    table_put_text(rows, COL(kernel), kernel->name.text);
    put_times(rows, launch->time, launch->cold, launch->warm);
    put_buffer(rows, &findings->map, row);
    table_put(rows, COL(loaded_bytes), isnan(launch->warm.ns) ? NAN : (double)launch->loaded_bytes);
    table_put_text(rows, COL(work), works[launch->work]);
    table_put(rows, COL(in_graph), launch->is_in_graph);
    table_put(rows, COL(per_step), launch->per_step);
    put_step(rows, findings);
    table_put(rows, COL(pid), pid);
    rows_put_device(rows, &findings->picture->info);
    result_stamp_row(result);
    table_put_text(rows, COL(symbol), is_first_of_kernel(findings, row) ? kernel->symbol : NULL);
    result_end_row(result);
}

static void put_profile(struct table *table, const struct findings *findings, pid_t pid)
{
    const struct picture *picture = findings->picture;
    table_add_row(table);
    table_put(table, COL(pid), pid);
    put_step(table, findings);
    table_put(table, COL(per_step), findings->launches);
    table_put(table, COL(untimed), findings->unmeasured_launches);
    table_put(table, COL(time_us), findings->busy_ns / 1e3);
    table_put(table, COL(idle_pct), 100 * findings->idle_share);
    table_put(table, COL(saving_pct), 100 * findings->saving_ns / findings->whole_ns);
    table_put(table, COL(keepable_pct), 100 * findings->keepable_ns / findings->whole_ns);
    table_put_text(table, COL(action), findings_advice_word(findings->advice));
    table_put_text(table, COL(reason), summary_of_advice(findings).text);
    table_put(table, COL(false_hits_pct), 100 * picture->false_hits);
    table_put(table, COL(false_misses_pct), 100 * picture->false_misses);
    table_put(table, COL(elapsed_ms), 1e3 * picture->took_s);
    table_put(table, COL(elapsed_steps), (double)picture->took_steps);
    table_put(table, COL(borrowed_bytes), (double)picture->borrowed_bytes);
}

static void put_kernel(struct table *table, const struct findings *findings,
                       const struct merged_kernel *kernel, pid_t pid)
{
    char *plain = kernel_name_demangle(kernel->symbol);
    table_add_row(table);
    table_put(table, COL(pid), pid);
    table_put_text(table, COL(kernel), kernel->name.text);
    table_put(table, COL(per_step), kernel->per_step);
    table_put(table, COL(share), kernel->share);
    put_times(table, kernel->time, kernel->cold, kernel->warm);
    table_put(table, COL(resident_pct), 100 * (1 - kernel->missed_bytes / kernel->touched_bytes));
    table_put(table, COL(dram_pct), 100 * kernel->bandwidth_share);
    table_put(table, COL(saving_pct), 100 * kernel->saving_ns / findings->whole_ns);
    table_put_text(table, COL(finding), findings_kernel_word(kernel->finding));
    table_put_text(table, COL(reason), summary_of_kernel(findings, kernel).text);
    table_put_text(table, COL(symbol), kernel->symbol);
    table_put_text(table, COL(signature), plain ? plain : kernel->symbol);
    free(plain);
}

void profile_put_rows(struct result *result, const struct findings *findings, pid_t pid)
{
    for (size_t i = 0; i < findings->map.row_count; i++)
        put_row(result, findings, &findings->map.rows[i], pid);
    struct table *profiles = result_finding(result, "profiles", NULL);
    struct table *kernels = result_finding(result, "kernels", NULL);
    if (!profiles || !kernels)
        return;
    put_profile(profiles, findings, pid);
    for (size_t i = 0; i < findings->kernel_count; i++)
        put_kernel(kernels, findings, &findings->kernels[i], pid);
}
