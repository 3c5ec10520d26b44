#include "start.h"

#include "tuner.h"

void start_watching(void)
{
    hooks_start(&tuner_watcher);
}
