#include "briefing.h"

#include "base/error.h"
#include "base/host.h"
#include "message.h"
#include "watch/own_settings.h"

enum { SET_UP_LAUNCHES = 1000 }; /* after which a program has made all its own settings */

static struct briefing *current;
static uint64_t launches;
static double progress;

static void finish(const struct picture *picture)
{
    current->has_picture = picture != NULL;
    current->failure = phrase_of("%s", error_text());
    if (picture)
        *current->picture = *picture;
}

static void note_progress(double share)
{
    if (share <= progress) /* its first pass is over, for the first time or after a restart */
        current->last_allocation = current->allocations->made;
    progress = share;
}

void briefing_begin(struct briefing *briefing, double delay_ns)
{
    current = briefing;
    briefing->profiler =
        profiler_watcher(&(struct profiler_setup){.delay_ns = delay_ns,
                                                  .is_brief = true,
                                                  .note_progress = note_progress,
                                                  .note_pending = message_send_pending,
                                                  .finish = finish});
    briefing->began_ns = host_now_ns() + delay_ns;
    launches = 0;
    progress = 1;
    briefing->profiler->start(briefing->allocations);
}

bool briefing_before_launch(struct briefing *briefing, struct program_launch *launch)
{
    if (own_settings_exist() && ++launches > SET_UP_LAUNCHES)
        profiler_cancel();
    bool is_visited = !briefing->profiler->has_left() && briefing->profiler->before_launch(launch);
    if (briefing->profiler->has_left())
        briefing->profiler = NULL;
    return is_visited;
}
