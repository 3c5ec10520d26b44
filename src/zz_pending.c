/* Stand-ins for what is not written yet. The name sorts last in the library, so the linker finds
 * the real ones first. Remove this file, and the test of `name` in command_at, when all exist. */
#include "l2chase/command.h"
#include "l2chase/figure.h"

#define WEAK __attribute__((weak))

WEAK const struct command command_sweep = {0};
WEAK const struct command command_devices = {0};
WEAK const struct command command_levels = {0};
WEAK const struct command command_hist = {0};
WEAK const struct command command_map = {0};
WEAK const struct command command_plot = {0};
WEAK const struct command command_persist = {0};
WEAK const struct command command_explain = {0};
WEAK const struct command command_geometry = {0};
WEAK const struct command command_load = {0};
WEAK const struct command command_report = {0};
WEAK const struct command command_compare = {0};

WEAK bool figure_check_path(const char *path)
{
    return *path;
}

WEAK bool figure_has_gnuplot(void)
{
    return false;
}

WEAK bool figure_draw(const struct figure_source *sources, size_t count, enum latency_unit unit,
                      const char *path)
{
    (void)sources, (void)count, (void)unit;
    return failure(EXIT_FAILED, "this build cannot draw '%s'", path);
}
