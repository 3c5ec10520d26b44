/* Says why a search came to its verdict, as far as its data show it. */
#pragma once

#include "base/text.h"
#include "search.h"

/* "-25.0% (-25.2 to -24.8%)" */
struct phrase tune_change_in_words(const struct change *change);
/* One or two sentences. */
struct phrase tune_reason(const struct tune_space *space, const struct tune_outcome *outcome);
