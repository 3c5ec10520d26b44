/* The size of a picture, as a user writes it: 85mm, 3.3x2.5in, 1200x800. */
#pragma once

struct plot_size {
    double width_in, height_in; /* 0 leaves it to the script */
    double dots_per_in;         /* of a PNG */
};

enum { PLOT_PIXELS_PER_IN = 96 }; /* as in SVG and CSS */

/* Returns NULL, or what is wrong with the text and the remedy. */
const char *plot_size_read(const char *text, struct plot_size *size);
