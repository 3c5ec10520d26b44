/* A hook takes up to a microsecond, which slows a step that waits for its host by a tenth. So while
 * a watcher times the program's own pace it naps: launches are only written down, with no lock, and
 * it hears of them together at the next hook.
 *
 * A nap covers the kernels and graphs that one thread gives to one stream. Any other call ends it,
 * and so does a launch that is due for a marker. */
#pragma once

#include "launch.h"

/* Under the hooks' lock, once the watcher has seen the launch, and as its `nap` says. */
void nap_begin(const struct program_launch *launch);
/* Under the lock too. The launches have lost their arguments, and stay until the next nap. */
size_t nap_end(const struct program_launch **launches);

/* Without the lock. True if the launch is written down; it then counts as a call under way. */
bool nap_take(const struct driver_call *call, launch_reader *read);
