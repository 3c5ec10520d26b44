#include "experiment.h"

#include "base/macros.h"

#define EXPERIMENTS(X)                                                                             \
    X(sweep)                                                                                       \
    X(memories)                                                                                    \
    X(hist)                                                                                        \
    X(map) X(load) X(hops) X(addresses) X(handoff) X(bandwidth) X(link) X(explain) X(geometry)

#define DECLARE(name) extern const struct experiment experiment_##name;
EXPERIMENTS(DECLARE)

#define LIST(name) &experiment_##name,
const struct experiment *const experiments[] = {EXPERIMENTS(LIST)};
const size_t experiment_count = COUNT_OF(experiments);

_Static_assert(COUNT_OF(experiments) <= EXPERIMENTS_MAX, "a page and a set of bits hold them all");
