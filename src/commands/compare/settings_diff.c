#include "settings_diff.h"

#include "base/units.h"
#include "results/curves.h"

#include <math.h>
#include <string.h>

enum { TRAIT_MODES, TRAIT_SIZES, FIRST_COLUMN };

static unsigned class_of(size_t trait)
{
    return trait < FIRST_COLUMN ? TRAIT_EXTENT : column_specs[trait - FIRST_COLUMN].roles;
}

static const char *name_of(size_t trait)
{
    return trait == TRAIT_MODES   ? "modes"
           : trait == TRAIT_SIZES ? "sizes"
                                  : column_specs[trait - FIRST_COLUMN].name;
}

void traits_read_extent(struct recordings *owner, struct traits *traits,
                        const struct compared_run *compared, const char *memory)
{
    struct phrase modes = {""};
    double smallest = NAN;
    double largest = NAN;
    for (size_t i = 0; i < compared->curve_count; i++) {
        const struct curve *curve = &compared->curves[i].curve;
        if (strcmp(curve->memory, memory) != 0)
            continue;
        phrase_add(&modes, ",", "%s", curve->mode);
        if (curve->count == 0)
            continue;
        smallest = fmin(smallest, curve->points[0].ws_bytes);
        largest = fmax(largest, curve->points[curve->count - 1].ws_bytes);
    }
    traits->text[TRAIT_MODES] = recordings_keep(owner, modes.text);
    if (!isnan(smallest))
        traits->text[TRAIT_SIZES] = recordings_keep(
            owner, phrase_of("%s to %s", units_size(smallest).text, units_size(largest).text).text);
}

/* l2chase writes every setting, so one that its file lacks was empty, and was dropped by a program
 * such as pandas. Another tool's file simply does not tell. */
void traits_read(struct recordings *owner, struct traits *traits, const struct table *rows,
                 size_t row)
{
    bool is_from_l2chase = !isnan(table_number(rows, row, COL(schema)));
    for (size_t i = FIRST_COLUMN; i < TRAIT_COUNT; i++) {
        if (!(class_of(i) & TRAIT_ANY))
            continue;
        struct phrase value = curves_setting(rows, row, name_of(i));
        if (*value.text)
            traits->text[i] = recordings_keep(owner, value.text);
        else if (class_of(i) & ROLE_SETTING &&
                 (is_from_l2chase || table_find(rows, name_of(i)) >= 0))
            traits->text[i] = "";
    }
}

static bool is_equal(const char *one, const char *other)
{
    return strcmp(one ? one : "", other ? other : "") == 0;
}

bool traits_match(const struct traits *one, const struct traits *other, unsigned classes)
{
    for (size_t i = 0; i < TRAIT_COUNT; i++)
        if ((class_of(i) & classes) && !is_equal(one->text[i], other->text[i]))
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
        if ((class_of(i) & classes) && found && expected && !is_equal(found, expected))
            phrase_add(&list, "; ", "%s %s, not %s", name_of(i), *found ? found : "none",
                       *expected ? expected : "none");
    }
    return list;
}

struct phrase traits_against_base(const struct recording *recording, unsigned classes)
{
    for (size_t i = 0; i < recording->part_count; i++) {
        const struct recording_part *own = &recording->parts[i];
        const struct recording_part *base = recording_counterpart(recording, own, recording->base);
        if (base)
            return traits_differences(&own->traits, &base->traits, classes);
    }
    return traits_differences(&recording->traits, &recording->base->traits, classes & ROLE_MODEL);
}

/* The first pass is Boyer and Moore's majority vote, and the second confirms its winner. */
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

struct traits traits_memory_state(struct traits traits)
{
    for (size_t i = 0; i < TRAIT_COUNT; i++)
        if (i != FIRST_COLUMN + COLUMN_ID_memory_clock_mhz && i != FIRST_COLUMN + COLUMN_ID_ecc)
            traits.text[i] = NULL;
    return traits;
}
