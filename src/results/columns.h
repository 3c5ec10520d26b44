/* The one schema of columns. Writing, reading, grouping, legends and `compare` follow from it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum content {
    CONTENT_OTHER, /* unknown to the reader, which keeps it as text and does not check it */
    CONTENT_TEXT,
    CONTENT_PHRASE, /* text whose capitals count, or a keyword; see column_keyword() */
    CONTENT_WORD,   /* one of a list, in lower case */
    CONTENT_SIGNED, /* this and all that follow are numbers */
    CONTENT_REAL,   /* this and all that follow are never negative */
    CONTENT_COUNT,  /* this and all that follow are whole */
    CONTENT_BYTES,
};

enum column_role {
    ROLE_MEASUREMENT = 0,
    ROLE_IDENTITY = 1, /* says which run on which device a row is from */
    ROLE_MODEL = 2,    /* devices that agree in these are of one model */
    ROLE_SETTING = 4,  /* changes what is measured */
    ROLE_CONTEXT = 8,  /* should not matter, but may explain a difference */
    /* Cut to the chain's length in the rows of short chains, so a run's value is the largest in its
     * rows. */
    ROLE_CUT_TO_SIZE = 16,
    /* At most drawn when read back. Another tool may mean something else by the name, so the reader
     * refuses no word in it. */
    ROLE_DERIVED = 32,
};

struct column_spec {
    const char *name;
    enum content content;
    int decimals;
    unsigned roles;
    struct {
        int rank; /* the lowest rank that tells runs apart names them; 0 for never */
        /* The words before the value, and the words for a run that has no value. */
        const char *before, *absent;
    } legend;
};

enum column_id {
#define COLUMN(name, ...) COLUMN_ID_##name,
#include "columns.def"
#undef COLUMN
    COLUMN_IDS
};

/* A column's name as a string. One that the schema lacks does not compile. */
#define COL(name) (&#name[0 * COLUMN_ID_##name])

extern const struct column_spec column_specs[COLUMN_IDS];

const struct column_spec *column_spec_of(const char *name); /* NULL if the schema lacks it */
/* What the reader expects of its cells. A name that the schema lacks is judged by its unit. */
enum content column_content(const char *name);
/* In a column of phrases, the words that the code and the plots act on, as l2chase spells them. Any
 * other text is returned as it is. */
const char *column_keyword(const char *text);
/* Whether it says on what, or with which settings, a row was measured. */
bool column_describes_setup(const struct column_spec *spec);
/* Whether rows that differ in it belong to different curves. */
bool column_parts_curves(const struct column_spec *spec);
