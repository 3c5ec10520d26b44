#include "list.h"

/* In the order of the help. The first is the default. */
// clang-format off
#define COMMANDS(X)                                                                                \
    X(sweep) X(devices) X(check) X(hist) X(map) X(persist) X(profile) X(tune) X(explain)           \
    X(geometry) X(load) X(bandwidth) X(handoff) X(report) X(levels) X(plot) X(compare)
// clang-format on

#define DECLARE(name) extern const struct command command_##name;
COMMANDS(DECLARE)

#define LIST(name) &command_##name,
const struct command *const command_list[] = {COMMANDS(LIST) NULL};
