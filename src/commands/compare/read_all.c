/* Shares a fleet's folders out among threads. A whole report has megabytes of rows. */
#include "read.h"

#include <malloc.h>
#include <pthread.h>
#include <sched.h>

enum {
    MOST_SHARES = 4, /* each holds the rows of one file, and more would save little time */
    LEAST_FOLDERS_IN_SHARE = 4,
};

/* Consecutive operands, and what became of them. */
struct share {
    const struct cli_args *args;
    const char *columns;
    size_t first, end;
    const volatile sig_atomic_t *caught_signal;
    struct recordings recordings;
    pthread_t thread;
    bool has_thread;
    int status;
    struct phrase cause;
};

/* Files are read by one thread: they may be pipes, or fill the memory one at a time. */
static size_t count_shares(const struct cli_args *args, size_t first)
{
    size_t end = cli_operand_count(args), count = 1;
    for (size_t i = first; i < end; i++)
        if (!recordings_is_folder(cli_operand(args, i)))
            return 1;
    cpu_set_t cores;
    CPU_ZERO(&cores);
    sched_getaffinity(0, sizeof cores, &cores);
    while (count < MOST_SHARES && (int)count < CPU_COUNT(&cores) &&
           (count + 1) * LEAST_FOLDERS_IN_SHARE <= end - first)
        count++;
    return count;
}

/* Unless `result` is NULL, the progress of this share stands for that of all. */
static bool read_share(struct share *share, const struct result *result)
{
    for (size_t i = share->first; i < share->end; i++) {
        if (result)
            result_progress(result, "reading", i - share->first, share->end - share->first);
        if (!recordings_read(&share->recordings, cli_operand(share->args, i), share->columns))
            return false;
    }
    return true;
}

static void *read_in_thread(void *context)
{
    struct share *share = context;
    error_watch(share->caught_signal);
    read_share(share, NULL);
    share->status = error_status();
    share->cause = phrase_of("%.1000s", error_text());
    return NULL;
}

static void finish_share(struct share *share, struct recordings *all, const struct result *result)
{
    if (share->has_thread)
        pthread_join(share->thread, NULL);
    else if (error_none())
        read_share(share, result);
    if (share->status != STATUS_OK)
        error_record(share->status, "%s", share->cause.text);
    recordings_take(all, &share->recordings);
}

bool recordings_read_all(struct recordings *recordings, const struct cli_args *args, size_t first,
                         const char *columns, const struct result *result)
{
    /* Keeps the pages of one file's rows for the next, which saves a tenth of the time. */
    mallopt(M_TOP_PAD, 16 << 20);
    struct share shares[MOST_SHARES];
    size_t count = count_shares(args, first), operands = cli_operand_count(args) - first;
    for (size_t i = 0; i < count; i++) {
        struct share *share = &shares[i];
        *share =
            (struct share){args, columns, first + operands * i / count,
                           first + operands * (i + 1) / count, .caught_signal = error_watched()};
        share->has_thread =
            i > 0 && pthread_create(&share->thread, NULL, read_in_thread, share) == 0;
    }
    for (size_t i = 0; i < count; i++)
        finish_share(&shares[i], recordings, result);
    return error_none();
}
