/* What `compare` calls its checks, in its tables and in its verdicts. */
#include "compare.h"

#include "base/units.h"

const char *compare_outcome_word(enum outcome outcome)
{
    static const char *const words[] = {"same", "inconclusive", "different"};
    return words[outcome];
}

/* Most runs have one chain for each figure, and then it needs no mention. */
static bool has_other_chain(const struct compared_run *compared, const struct check_key *key)
{
    for (size_t i = 0; i < compared->check_count; i++) {
        struct check_key other = compared->checks[i].key;
        bool is_other = !key_equal_but_quantity(&other, key);
        other.ws_bytes = key->ws_bytes;
        other.mode = key->mode;
        if (is_other && key_equal_but_quantity(&other, key))
            return true;
    }
    return false;
}

struct phrase compare_figure_name(const struct compared_run *compared, const struct check_key *key)
{
    struct phrase name = phrase_of("%s", key->name);
    if (key->ws_bytes > 0 && has_other_chain(compared, key))
        phrase_add(&name, " ", "(%s%s%s)", key->mode, *key->mode ? " " : "",
                   units_size(key->ws_bytes).text);
    return name;
}
