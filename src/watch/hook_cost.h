/* How long the hooks hold up a call of the program. A step that waits for its host has waited for
 * them too, which must not be told as the program's own time. */
#pragma once

/* Around all that is done before a call, on any thread. Only a sample of the calls is timed. */
double hook_cost_begin(void);
void hook_cost_end(double began_ns);

void hook_cost_forget(void);
double hook_cost_ns(void); /* the median of the latest samples since then, or 0 */
