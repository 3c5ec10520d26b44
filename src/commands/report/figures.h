/* The steps of headlines_find, and what they share. Each step reads the rows of one section. */
#pragma once

#include "headlines.h"

typedef void figures_step(struct headlines *headlines, const struct page_section *section);

figures_step figures_of_levels, figures_of_hist, figures_of_map, figures_of_load,
    figures_of_geometry, figures_of_explain, answers_of_explain, figures_of_hops,
    figures_of_addresses, figures_of_bandwidth, figures_of_handoff;
/* Runs last, and takes every number from the figures. */
void sentences_add(struct headlines *headlines);
struct phrase sentences_of_pipelines(const struct headlines *headlines);

/* The key is turned into snake case. A key that is there already keeps its figure. */
void figure_add(struct headlines *headlines, const struct page_section *section, struct phrase key,
                struct phrase meaning, struct reading reading);
struct phrase figure_key(const char *words); /* "L2-mixed" gives "l2_mixed" */
/* Notes that disturbed rows leave `what` out of the headlines. */
void figures_withhold(struct headlines *headlines, const struct page_section *section,
                      const char *what);

static inline struct reading reading_of(double value, enum trust trust)
{
    return (struct reading){value, NAN, NAN, INTERVAL_NONE, trust};
}

static inline struct reading reading_exact(double value, enum trust trust)
{
    return (struct reading){value, value, value, INTERVAL_EXACT, trust};
}

static inline struct reading reading_within(double value, double half_width, enum trust trust)
{
    return (struct reading){value, value - half_width, value + half_width, INTERVAL_CI95, trust};
}

static inline struct reading reading_between(double value, double low, double high,
                                             enum trust trust)
{
    return (struct reading){value, low, high, INTERVAL_RESOLUTION, trust};
}

/* What the row's status says. */
enum trust row_trust(const struct table *rows, size_t row);
/* A column of one row, with that row's ci95_pct. */
struct reading row_reading(const struct table *rows, size_t row, const char *name);
/* Whether two rows agree in a column. */
bool rows_agree(const struct table *rows, size_t row, size_t other, const char *name);

/* Over a tenth of disturbed rows leaves too much of a curve or a map unseen. */
static inline bool is_too_disturbed(size_t disturbed, size_t total)
{
    return 10 * disturbed > total;
}

static inline enum trust trust_worse(enum trust a, enum trust b)
{
    return a > b ? a : b;
}
