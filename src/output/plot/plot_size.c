#include "plot_size.h"

#include "base/macros.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { PRINT_DOTS_PER_IN = 300, LONGEST_IN = 40, LOWEST_IN = 1 };
static const double narrowest_in = 2.75;

struct unit {
    const char *name;
    double per_in;
};

static const struct unit units[] = {
    {"px", PLOT_PIXELS_PER_IN}, {"in", 1}, {"cm", 2.54}, {"mm", 25.4}, {"pt", 72}};

struct length {
    double number;
    const struct unit *unit; /* NULL if it names none */
};

/* Reads a number and perhaps a unit, and moves `*text` past them. */
static bool read_length(const char **text, struct length *length)
{
    const char *start = *text + strspn(*text, " ");
    char *end;
    *length = (struct length){.number = strtod(start, &end)};
    if (end == start || end != start + strspn(start, "0123456789."))
        return false;
    end += strspn(end, " ");
    for (size_t i = 0; i < COUNT_OF(units) && !length->unit; i++)
        if (strncasecmp(end, units[i].name, 2) == 0) {
            length->unit = &units[i];
            end += 2;
        }
    *text = end + strspn(end, " ");
    return true;
}

const char *plot_size_read(const char *text, struct plot_size *size)
{
    struct length width, height = {0};
    bool is_read = read_length(&text, &width);
    bool has_height = is_read && (*text == 'x' || *text == 'X');
    text += has_height;
    if (!is_read || (has_height && !read_length(&text, &height)) || *text)
        return "is no size; give a width or WIDTHxHEIGHT in in, cm, mm, pt or px, such as 85mm or "
               "3.3x2.5in";
    const struct unit *across = width.unit ? width.unit : height.unit ? height.unit : units;
    const struct unit *down = height.unit ? height.unit : across;
    *size = (struct plot_size){width.number / across->per_in, height.number / down->per_in,
                               across == units ? PLOT_PIXELS_PER_IN : PRINT_DOTS_PER_IN};
    if (size->width_in < narrowest_in || (has_height && size->height_in < LOWEST_IN))
        return width.unit || height.unit
                   ? "is too small for legible text; give at least 2.75x1in (7x2.6cm, 264x96px)"
                   : "is too small in pixels; name its unit, as in 85mm or 3.3x2.5in";
    if (size->width_in > LONGEST_IN || size->height_in > LONGEST_IN)
        return "is too large; give at most 40in (101cm, 3840px) each way";
    return NULL;
}
