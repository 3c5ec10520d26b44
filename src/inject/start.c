#include "start.h"

#include "base/error.h"
#include "message.h"
#include "tuner.h"
#include "watch/profiler.h"

#include <stdlib.h>

static void finish_profile(const struct picture *picture)
{
    if (picture)
        message_send_picture(picture);
    else
        message_send(NOTE_DECLINED, "%s", error_text());
}

static void start_profile(void)
{
    static struct profiler_setup setup = {.note_progress = message_send_progress,
                                          .note_pending = message_send_pending,
                                          .finish = finish_profile};
    const char *other = getenv("CUDA_INJECTION64_PATH");
    setup.delay_ns = message_delay_ns();
    setup.has_ranges = message_has_range();
    if (other && *other)
        message_send(NOTE_DECLINED,
                     "another profiler has set CUDA_INJECTION64_PATH; run without it");
    else if (message_send(NOTE_STARTED, "%s", ""))
        hooks_start(profiler_watcher(&setup));
}

void start_watching(void)
{
    if (message_asks_for_profile())
        start_profile();
    else
        hooks_start(&tuner_watcher);
}
