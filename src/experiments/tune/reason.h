/* Says why a search came to its verdict, as far as its data show it. */
#pragma once

#include "base/text.h"
#include "search.h"

/* One or two sentences. `busy_share` is how much of the step the GPU works; NAN if unknown. */
struct phrase tune_reason(const struct tune_space *space, const struct tune_outcome *outcome,
                          double busy_share);
