#include "column_map.h"

#include <stdlib.h>
#include <string.h>

static bool refuse(const char *item, const char *problem)
{
    return failure(STATUS_USAGE, "--columns '%.100s' %s; write it like ws_kib=1,latency_ns=2", item,
                   problem);
}

static bool name_entry(struct map_entry *entry, const char *word)
{
    char name[COLUMN_NAME_BYTES];
    column_name(word, name);
    const struct column_spec *spec = column_spec_of(name);
    struct meaning meant = column_meaning(word);
    entry->name = meant.name ? meant.name : spec ? spec->name : NULL;
    entry->unit_bytes = meant.name ? meant.unit_bytes : 1;
    return entry->name ||
           failure(
               STATUS_USAGE,
               "--columns does not know '%.100s'; choose from ws_bytes, ws_kib, ws_mib, ws_gib, "
               "latency_ns, latency_cycles, or another column of a sweep such as mode",
               word);
}

static bool add_entry(struct column_map *map, const char *item, size_t place)
{
    if (map->count == COLUMN_MAP_ENTRIES)
        return refuse(item, "is one entry too many");
    struct map_entry *entry = &map->entry[map->count];
    *entry = (struct map_entry){.place = place};
    size_t length = strcspn(item, "=");
    if (!name_entry(entry, phrase_of("%.*s", (int)length, item).text))
        return false;
    if (item[length]) {
        const char *where = item + length + 1 + strspn(item + length + 1, " ");
        bool is_title = where[strspn(where, "0123456789 ")] != '\0';
        entry->place = is_title ? 0 : strtoull(where, NULL, 10);
        snprintf(entry->title, sizeof entry->title, "%s", is_title ? where : "");
        map->has_titles |= is_title;
    }
    if (!*entry->title && (entry->place < 1 || entry->place > CSV_MAX_COLUMNS))
        return refuse(item, "has no title, and no number from 1 to 256");
    for (const struct map_entry *other = map->entry; other < entry; other++)
        if (!strcmp(other->name, entry->name) || (entry->place && entry->place == other->place) ||
            column_titles_match(entry->title, other->title))
            return refuse(item, "repeats a name or a column");
    map->count++;
    return true;
}

bool column_map_parse(const char *text, struct column_map *map)
{
    *map = (struct column_map){.count = 0};
    const char *at = text;
    for (size_t place = 1; at; place++) {
        size_t length = strcspn(at, ",");
        struct phrase item = phrase_of("%.*s", (int)length, at);
        if (item.text[strspn(item.text, " -_")] && !add_entry(map, item.text, place))
            return false;
        at = at[length] ? at + length + 1 : NULL;
    }
    return !text || map->count > 0 || refuse(text, "names no column");
}

/* The entry's column, counted from 1; 0 if no title matches, or more than one. */
static size_t place_of(const struct map_entry *entry, const struct fields *titles)
{
    size_t place = entry->place;
    for (size_t i = 0; *entry->title && i < fields_kept(titles); i++) {
        if (!column_titles_match(entry->title, titles->text[i]))
            continue;
        if (place)
            return 0;
        place = i + 1;
    }
    return place;
}

bool column_map_finds(const struct column_map *map, const struct fields *titles)
{
    for (const struct map_entry *entry = map->entry; entry < map->entry + map->count; entry++)
        if (place_of(entry, titles) == 0 || entry->place > titles->used)
            return false;
    return titles->used > 1;
}

static bool is_latency(const char *name)
{
    return !strcmp(name, COL(latency_cycles)) || !strcmp(name, COL(latency_ns));
}

bool column_map_apply(const struct column_map *map, const struct fields *titles,
                      struct layout *layout)
{
    const struct map_entry *end = map->entry + map->count;
    layout->is_mapped = true;
    /* A latency that the header names must not take the place of the one that was asked for. */
    for (const struct map_entry *entry = map->entry; entry < end; entry++)
        for (size_t i = 0; i < layout->needed; i++)
            if (!strcmp(layout->name[i], entry->name) ||
                (is_latency(layout->name[i]) && is_latency(entry->name)))
                layout_set_field(layout, i, "", 1);
    for (const struct map_entry *entry = map->entry; entry < end; entry++) {
        size_t place = place_of(entry, titles);
        if (place == 0 || place > layout->width)
            return false;
        layout_set_field(layout, place - 1, entry->name, entry->unit_bytes);
    }
    return true;
}

bool column_map_check(const struct column_map *map, const struct fields *titles,
                      const struct lines *lines, size_t header_line)
{
    for (const struct map_entry *entry = map->entry; entry < map->entry + map->count; entry++) {
        const char *title = titles->text[place_of(entry, titles) - 1];
        struct meaning meant = column_meaning(title);
        bool has_other_unit = meant.unit_bytes > 0 && meant.unit_bytes != entry->unit_bytes;
        if (meant.name && (strcmp(meant.name, entry->name) != 0 || has_other_unit))
            return lines_fail(lines, header_line,
                              "--columns gives the column \"%.40s\" another meaning or unit than "
                              "that title does; correct the option, or the title",
                              title);
    }
    return true;
}

struct phrase column_map_text(const struct column_map *map)
{
    struct phrase text = {""};
    for (const struct map_entry *entry = map->entry; entry < map->entry + map->count; entry++) {
        const char *what = strcmp(entry->name, COL(ws_bytes)) == 0 ? "a size" : entry->name;
        if (entry->place)
            phrase_add(&text, " and ", "%s in column %zu", what, entry->place);
        else
            phrase_add(&text, " and ", "%s under the one title \"%s\"", what, entry->title);
    }
    return text;
}
