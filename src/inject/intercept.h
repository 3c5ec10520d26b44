/* The way to the hooks for what is no call to the driver. */
#pragma once

#include <stdbool.h>

void intercept_note_range(bool begins);
