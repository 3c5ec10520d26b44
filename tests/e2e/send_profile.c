/* Stands for a profiled program: sends `l2chase profile` the picture behind a recording.
 *
 *     send_profile FILE.csv [damaged]
 *     send_profile FILE.csv decision FAULT   sends `tune` a decision too; see send_decision */
#include "base/error.h"
#include "inject/message.h"
#include "recorded_picture.h"

#include <stdio.h>
#include <stdlib.h>

/* It has the one fault of this number, or none for 0. */
static void send_decision(const struct picture *picture, long fault)
{
    static struct decision decision = {.falls_back = true};
    struct use_place place = {0};
    while (picture->launches[place.launch].use_count == 0)
        place.launch++;
    place.use = picture->launches[place.launch].first_use;
    decision.basis = fault == 1 ? BASIS_PLAN + 1 : BASIS_PROFILE;
    decision.outcome.verdict = fault == 2 ? TUNE_INCONCLUSIVE + 1 : TUNE_LEAVE;
    decision.outcome.trial_count = fault == 3 ? TUNE_MAX_TRIALS + 1 : 0;
    decision.space.buffer_count = fault == 4 ? TUNE_MAX_BUFFERS + 1 : 1;
    decision.space.stream_count = fault == 5 ? SIZE_MAX : 1;
    decision.labels[0].place = fault == 6 ? (struct use_place){picture->launch_count, 0} : place;
    place.use += fault == 7 ? picture->launches[place.launch].use_count : 0;
    decision.space.streams[0] =
        (struct stream_option){place, fault == 8 ? TUNE_STREAM_GROUPS : 0, .rank = 1};
    message_send_decision(&decision, picture);
}

int main(int argc, char **argv)
{
    struct picture *picture = recorded_picture(argv[1]);
    if (!picture)
        return fputs(error_text(), stderr), 1;
    picture->info.no_persistence = (const char *)8; /* as another process's pointer is */
    if (argc == 3)
        picture->launches[0].first_use = UINT32_MAX;
    message_send_progress(0.5);
    if (argc > 3)
        send_decision(picture, strtol(argv[3], NULL, 10));
    else
        message_send_picture(picture);
    free(picture);
    return 0;
}
