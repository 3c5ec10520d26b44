#include "recorded_picture.h"

#include "results/csv_read.h"

#include <stdlib.h>
#include <string.h>

#define NUMBER(name) table_number(rows, row, COL(name))
#define TEXT(name) table_text(rows, row, COL(name))
#define TIME(name) ((struct picture_time){1e3 * NUMBER(name##_us), 1e3 * NUMBER(name##_ci95_us)})

static void read_step(struct picture *picture, const struct table *rows, size_t row)
{
    snprintf(picture->info.name, sizeof picture->info.name, "%s", TEXT(device));
    picture->info.cache_bytes[1] = (uint64_t)NUMBER(l2_bytes);
    picture->steps = *TEXT(steps) == 'e'   ? STEPS_EQUAL
                     : *TEXT(steps) == 'v' ? STEPS_VARY
                                           : STEPS_NONE;
    picture->step = TIME(step);
    picture->other_share = NUMBER(other_pct) / 100;
    picture->empty_ns = 1e3 * NUMBER(empty_us);
    picture->dram_bytes_per_ns = NUMBER(dram_gb_s);
    picture->has_overlap = NUMBER(overlap) == 1;
}

static struct picture_launch launch_of(const struct table *rows, size_t row)
{
    return (struct picture_launch){.work = *TEXT(work) == 'k'   ? WORK_KERNEL
                                           : *TEXT(work) == 'g' ? WORK_GRAPH
                                                                : WORK_TRANSFER,
                                   .per_step = NUMBER(per_step),
                                   .is_in_graph = NUMBER(in_graph) == 1,
                                   .time = TIME(time),
                                   .cold = TIME(cold),
                                   .warm = TIME(warm),
                                   .loaded_bytes = (uint64_t)fmax(0, NUMBER(loaded_bytes))};
}

static struct picture_use use_of(const struct table *rows, size_t row)
{
    return (struct picture_use){(uint64_t)NUMBER(used_address),
                                (uint64_t)NUMBER(used_bytes),
                                0,
                                0,
                                NUMBER(touched_pct) / 100,
                                NUMBER(resident_pct) / 100,
                                NUMBER(resident_ci95_pct) / 100,
                                NUMBER(written) == 1,
                                NUMBER(size_guessed) == 1};
}

static void read_launches(struct picture *picture, const struct table *rows)
{
    char *free_name = picture->names;
    for (size_t row = 0; row < rows->row_count; row++) {
        struct picture_launch *launch = &picture->launches[(size_t)NUMBER(launch) - 1];
        if (NUMBER(launch) > picture->launch_count) {
            size_t first = 0;
            while (strcmp(table_text(rows, first, COL(kernel)), TEXT(kernel)) != 0)
                first++;
            *launch = launch_of(rows, row);
            launch->first_use = picture->use_count;
            launch->name =
                picture->launches[(size_t)table_number(rows, first, COL(launch)) - 1].name;
            if (first == row) {
                launch->name = (uint32_t)(free_name - picture->names);
                free_name = stpcpy(free_name, TEXT(symbol)) + 1;
            }
            picture->launch_count++;
        }
        if (NUMBER(buffer) > 0) {
            picture->uses[picture->use_count++] = use_of(rows, row);
            launch->use_count++;
        }
    }
}

struct picture *recorded_picture(const char *path)
{
    struct table rows = {0};
    struct picture *picture = csv_read_file(path, &rows) ? calloc(1, sizeof *picture) : NULL;
    if (picture) {
        read_step(picture, &rows, 0);
        read_launches(picture, &rows);
    }
    table_free(&rows);
    return picture;
}
