/* Brings the driver's calls to the hooks where no library was preloaded: by CUPTI's callbacks. */
#pragma once

#include <stdbool.h>

/* Both need a current context. A process has one subscriber at most. */
bool cupti_attach(void);
void cupti_detach(void);
/* Whether this thread's calls are l2chase's own, which the hooks must not see. */
void cupti_hide_calls(bool hides);
