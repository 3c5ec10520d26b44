/* What `l2chase tune` does at each of the program's launches. */
#pragma once

#include "watch/hooks.h"

extern const struct watcher tuner_watcher;
