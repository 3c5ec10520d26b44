#pragma once

#include "experiments/profile/picture.h"

/* The picture behind the rows of one profile; NULL, with the error, on failure. The caller frees
 * it. */
struct picture *recorded_picture(const char *path);
