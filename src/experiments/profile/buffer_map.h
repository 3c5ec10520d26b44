/* The buffers of a picture, and a row for each launch and buffer. */
#pragma once

#include "picture.h"

/* A tensor that the user has named. */
struct named_range {
    const char *name;
    uint64_t address, bytes;
};

/* A named tensor, or else stretches of nearly the same extent. A view of a small part of an unnamed
 * tensor cannot be told from a pool's reuse of that memory, and so is a buffer of its own. */
struct step_buffer {
    const char *name; /* the user's; NULL if it has none */
    uint64_t address, bytes;
    bool is_size_guessed;
};

struct launch_row {
    uint32_t launch; /* its place in the picture, from 0 */
    uint32_t buffer; /* its place in `buffers` plus 1; 0 for a launch that has none */
    /* The launch's stretches in that buffer, as one. With no buffer its shares are NAN. */
    struct picture_use use;
};

struct buffer_map {
    struct step_buffer *buffers; /* in order of first use */
    struct launch_row *rows;     /* in order of launch */
    size_t buffer_count, row_count;
};

/* The texts of `names` must outlive the map. Free it after a failure too. */
bool buffer_map_make(struct buffer_map *map, const struct picture *picture,
                     const struct named_range *names, size_t name_count);
void buffer_map_free(struct buffer_map *map);

uint64_t buffer_map_overlap(const struct picture_use *use, uint64_t address, uint64_t bytes);
