#include "settings_diff.h"

#include "base/units.h"

#include <math.h>
#include <string.h>

enum { TRAIT_MODES, TRAIT_SIZES };

/* All but the first two are columns. */
static const struct {
    const char *name;
    enum trait_class class;
} known_traits[] = {
    {"modes", TRAIT_EXTENT},
    {"sizes", TRAIT_EXTENT},
    {"device", TRAIT_MODEL},
    {"sm_count", TRAIT_MODEL},
    {"l2_bytes", TRAIT_MODEL},
    {"memory", TRAIT_SETTING},
    {"stride_bytes", TRAIT_SETTING},
    {"pattern", TRAIT_SETTING},
    {"start_state", TRAIT_SETTING},
    {"carveout_pct", TRAIT_SETTING},
    {"block_threads", TRAIT_SETTING},
    {"evict_bytes", TRAIT_SETTING},
    {"evict_mode", TRAIT_SETTING},
    {"hit_ratio", TRAIT_SETTING},
    {"set_aside_bytes", TRAIT_SETTING},
    {"hit_prop", TRAIT_SETTING},
    {"miss_prop", TRAIT_SETTING},
    {"attach", TRAIT_SETTING},
    {"method", TRAIT_CONTEXT},
    {"seed", TRAIT_CONTEXT},
    {"sm", TRAIT_CONTEXT},
    {"driver", TRAIT_CONTEXT},
    {"version", TRAIT_CONTEXT},
};
_Static_assert(COUNT_OF(known_traits) == TRAIT_COUNT, "TRAIT_COUNT counts known_traits");

/* Numbers are written anew, since a spreadsheet may have turned 1.00 into 1. */
static const char *cell_text(struct recordings *owner, const struct table *rows, size_t row,
                             int column)
{
    double number = table_number_at(rows, row, column);
    if (isnan(number))
        return recordings_keep(owner, "%s", table_text_at(rows, row, column));
    if (rows->columns[column].type == COLUMN_BYTES)
        return recordings_keep(owner, "%s", units_size(number).text);
    return recordings_keep(owner, "%.15g", number);
}

static void read_extent(struct recordings *owner, struct recording *recording)
{
    struct phrase modes = {""};
    double smallest = NAN;
    double largest = NAN;
    for (size_t i = 0; i < recording->compared.curve_count; i++) {
        const struct curve *curve = &recording->compared.curves[i].curve;
        phrase_add(&modes, ",", "%s", curve->mode);
        if (curve->count == 0)
            continue;
        smallest = fmin(smallest, curve->points[0].ws_bytes);
        largest = fmax(largest, curve->points[curve->count - 1].ws_bytes);
    }
    recording->traits.text[TRAIT_MODES] = recordings_keep(owner, "%s", modes.text);
    if (!isnan(smallest))
        recording->traits.text[TRAIT_SIZES] =
            recordings_keep(owner, "%s to %s", units_size(smallest).text, units_size(largest).text);
}

void traits_read(struct recordings *owner, struct recording *recording, const struct table *rows,
                 size_t row)
{
    read_extent(owner, recording);
    for (size_t i = TRAIT_SIZES + 1; i < TRAIT_COUNT; i++) {
        int column = table_find(rows, known_traits[i].name);
        if (column >= 0)
            recording->traits.text[i] = cell_text(owner, rows, row, column);
    }
}

static bool is_equal(const char *one, const char *other)
{
    return one && other ? strcmp(one, other) == 0 : one == other;
}

bool traits_match(const struct traits *one, const struct traits *other, unsigned classes)
{
    for (size_t i = 0; i < TRAIT_COUNT; i++)
        if ((known_traits[i].class & classes) && !is_equal(one->text[i], other->text[i]))
            return false;
    return true;
}

struct phrase traits_differences(const struct traits *own, const struct traits *usual,
                                 unsigned classes)
{
    struct phrase list = {""};
    for (size_t i = 0; i < TRAIT_COUNT; i++) {
        const char *found = own->text[i];
        const char *expected = usual->text[i];
        if ((known_traits[i].class & classes) && found && expected && !is_equal(found, expected))
            phrase_add(&list, "; ", "%s %s, not %s", known_traits[i].name, *found ? found : "none",
                       *expected ? expected : "none");
    }
    return list;
}

/* Boyer and Moore's vote, and a count to confirm it. */
static const char *majority(const struct recordings *recordings, size_t group, size_t trait)
{
    const char *leader = NULL;
    long lead = 0;
    for (int pass = 0; pass < 2; pass++) {
        lead = 0;
        for (size_t i = 0; i < recordings->count; i++) {
            if (recordings->list[i].group != group)
                continue;
            const char *text = recordings->list[i].traits.text[trait];
            leader = pass == 0 && lead == 0 ? text : leader;
            lead += is_equal(text, leader) ? 1 : -1;
        }
    }
    return lead > 0 ? leader : NULL;
}

struct traits traits_usual(const struct recordings *recordings, size_t group)
{
    struct traits usual;
    for (size_t i = 0; i < TRAIT_COUNT; i++)
        usual.text[i] = majority(recordings, group, i);
    return usual;
}
