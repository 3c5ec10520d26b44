#include "worker.h"

#include "base/error.h"

static void *run(void *argument)
{
    struct worker *worker = argument;
    error_watch(worker->caught_signal);
    worker->work(worker->context);
    worker->status = error_status();
    worker->cause = phrase_of("%.1000s", error_text());
    return NULL;
}

void worker_start(struct worker *worker, bool (*work)(void *context), void *context)
{
    *worker = (struct worker){work, context, .caught_signal = error_watched()};
    worker->has_thread = pthread_create(&worker->thread, NULL, run, worker) == 0;
    if (!worker->has_thread)
        work(context);
}

void worker_finish(struct worker *worker)
{
    if (worker->has_thread)
        pthread_join(worker->thread, NULL);
    if (worker->status != STATUS_OK)
        error_record(worker->status, "%s", worker->cause.text);
}
