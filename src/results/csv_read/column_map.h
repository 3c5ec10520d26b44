/* The value of --columns, which says what the columns of another tool's table hold. */
#pragma once

#include "base/text.h"
#include "layout.h"
#include "lines.h"

enum { COLUMN_MAP_ENTRIES = 16 };

/* The remedy in every message about a table whose columns are not understood. */
#define COLUMN_MAP_REMEDY                                                                          \
    "say which column is what, by number or title, as in --columns ws_kib=1,latency_ns=2"

struct column_map {
    struct map_entry {
        const char *name;
        double unit_bytes;
        size_t place; /* from 1; 0 if the title finds it */
        char title[COLUMN_NAME_BYTES];
    } entry[COLUMN_MAP_ENTRIES];
    size_t count;
    bool has_titles;
};

/* Reads "ws_kib=1,latency_ns=Median", or "ws_kib,-,latency_ns" by position. NULL is an empty map.
 */
bool column_map_parse(const char *text, struct column_map *map);
/* Whether every title that the map names occurs exactly once in `titles`, and every column number
 * is within them. */
bool column_map_finds(const struct column_map *map, const struct fields *titles);
/* Gives the map's names to the fields of a layout. The layout must already have its width and,
 * unless `titles` is NULL, the names from its header. False, with no error recorded, if it is too
 * narrow. */
bool column_map_apply(const struct column_map *map, const struct fields *titles,
                      struct layout *layout);
/* Refuses a map that gives a column another unit than its title does. */
bool column_map_check(const struct column_map *map, const struct fields *titles,
                      const struct lines *lines, size_t header_line);
/* The map in words, for messages: a size in column 1 and latency_ns under the one title
 * "Median". */
struct phrase column_map_text(const struct column_map *map);
