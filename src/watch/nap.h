/* A hook takes up to a microsecond, which slows a step that waits for its host by a tenth. So while
 * a watcher times the program's own pace it naps: the work that one context gets is only written
 * down, and the watcher hears of it at the next hook.
 *
 * Any other call ends a nap, and so does a launch that is due for a marker. All of these but
 * nap_is_on need the hooks' lock. */
#pragma once

#include "calls.h"

void nap_begin(const struct program_launch *launch); /* for as long as a watcher has asked there */
bool nap_is_on(void);
void nap_forget(void); /* when the watcher is gone */
/* False if the call needs a hook. It changes nothing of the thread's state. */
bool nap_take(const struct driver_call *call, call_reader *read);
/* Tells the queue and `catch_up` of the launches, which have lost their arguments. */
void nap_end(void (*catch_up)(struct program_launch *launch, double now_ns));
