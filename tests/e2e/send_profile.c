/* Stands for a profiled program: sends `l2chase profile` the picture behind a recording.
 *
 *     send_profile FILE.csv [damaged] */
#include "base/error.h"
#include "inject/message.h"
#include "recorded_picture.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    struct picture *picture = recorded_picture(argv[1]);
    if (!picture)
        return fputs(error_text(), stderr), 1;
    picture->info.no_persistence = (const char *)8; /* as another process's pointer is */
    if (argc > 2)
        picture->launches[0].first_use = UINT32_MAX;
    message_send_progress(0.5);
    message_send_picture(picture);
    free(picture);
    return 0;
}
