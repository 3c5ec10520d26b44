#include "buffer_map.h"

#include "base/alloc.h"
#include "base/units.h"

#include <math.h>
#include <stdlib.h>

#define SAME_SHARE 0.8 /* of the longer of two stretches, which both must cover */

uint64_t buffer_map_overlap(const struct picture_use *use, uint64_t address, uint64_t bytes)
{
    return overlap_bytes(use->address, use->bytes, address, bytes);
}

/* 1 if they are equal, and 0 if they are apart. */
static double likeness(const struct picture_use *use, uint64_t address, uint64_t bytes)
{
    uint64_t shared = buffer_map_overlap(use, address, bytes);
    return shared ? (double)shared / (double)max_u64(use->bytes, bytes) : 0;
}

/* Of the names that hold most of it, the one that fits it best. */
static const struct named_range *name_of(const struct picture_use *use,
                                         const struct named_range *names, size_t count)
{
    const struct named_range *best = NULL;
    for (const struct named_range *name = names; count--; name++)
        if (buffer_map_overlap(use, name->address, name->bytes) > use->bytes / 2 &&
            (!best ||
             likeness(use, name->address, name->bytes) > likeness(use, best->address, best->bytes)))
            best = name;
    return best;
}

/* A buffer never grows, so the errors at the ends of stretches cannot chain tensors together. */
static uint32_t buffer_of(struct buffer_map *map, const struct picture_use *use,
                          const struct named_range *name)
{
    struct step_buffer own = {NULL, use->address, use->bytes, use->is_size_guessed}, *best = NULL;
    double most = SAME_SHARE;
    for (struct step_buffer *each = map->buffers; each < map->buffers + map->buffer_count; each++) {
        double like = name         ? each->name == name->name && each->address == name->address
                      : each->name ? 0
                                   : likeness(use, each->address, each->bytes);
        if (like > most) {
            most = like;
            best = each;
        }
    }
    if (name)
        own = (struct step_buffer){name->name, name->address, name->bytes, false};
    if (!best)
        *(best = &map->buffers[map->buffer_count++]) = own;
    else if (best->is_size_guessed && !own.is_size_guessed)
        *best = own;
    return (uint32_t)(best - map->buffers) + 1;
}

static void join(struct picture_use *whole, const struct picture_use *part)
{
    double weight = (double)part->bytes / (double)(whole->bytes + part->bytes);
    whole->touched_share += weight * (part->touched_share - whole->touched_share);
    whole->resident_share += weight * (part->resident_share - whole->resident_share);
    whole->resident_ci95 += weight * (part->resident_ci95 - whole->resident_ci95);
    whole->bytes += part->bytes;
    whole->is_written |= part->is_written;
    whole->is_size_guessed |= part->is_size_guessed;
}

bool buffer_map_make(struct buffer_map *map, const struct picture *picture,
                     const struct named_range *names, size_t name_count)
{
    size_t most = picture->launch_count;
    for (uint32_t i = 0; i < picture->launch_count; i++)
        most += picture->launches[i].use_count;
    *map = (struct buffer_map){.buffers = alloc_array(most, sizeof *map->buffers),
                               .rows = alloc_array(most, sizeof *map->rows)};
    if (!map->buffers || !map->rows)
        return false;
    for (uint32_t i = 0; i < picture->launch_count; i++) {
        const struct picture_launch *launch = &picture->launches[i];
        size_t first = map->row_count;
        for (uint32_t k = 0; k < launch->use_count; k++) {
            const struct picture_use *use = &picture->uses[launch->first_use + k];
            uint32_t buffer = buffer_of(map, use, name_of(use, names, name_count));
            size_t row = first;
            while (row < map->row_count && map->rows[row].buffer != buffer)
                row++;
            if (row < map->row_count)
                join(&map->rows[row].use, use);
            else
                map->rows[map->row_count++] = (struct launch_row){i, buffer, *use};
        }
        if (launch->use_count == 0)
            map->rows[map->row_count++] = (struct launch_row){
                i, 0, {.touched_share = NAN, .resident_share = NAN, .resident_ci95 = NAN}};
    }
    return true;
}

void buffer_map_free(struct buffer_map *map)
{
    free(map->buffers);
    free(map->rows);
    *map = (struct buffer_map){0};
}
