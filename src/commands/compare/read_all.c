/* Shares a fleet's folders out among threads. A whole report has megabytes of rows. */
#include "read.h"

#include "app/worker.h"

#include <malloc.h>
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
    const struct result *result; /* is told of this share's progress, unless it is NULL */
    struct recordings recordings;
    struct worker worker;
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

static bool read_share(void *context)
{
    struct share *share = context;
    for (size_t i = share->first; i < share->end; i++) {
        if (share->result)
            result_progress(share->result, "reading", i - share->first, share->end - share->first);
        if (!recordings_read(&share->recordings, cli_operand(share->args, i), share->columns))
            return false;
    }
    return true;
}

bool recordings_read_all(struct recordings *recordings, const struct cli_args *args, size_t first,
                         const char *columns, const struct result *result)
{
    /* Keeps the pages of one file's rows for the next, which saves a tenth of the time. */
    mallopt(M_TOP_PAD, 16 << 20);
    struct share shares[MOST_SHARES] = {0};
    size_t count = count_shares(args, first), operands = cli_operand_count(args) - first;
    for (size_t i = 0; i < count; i++)
        shares[i] = (struct share){args, columns, first + operands * i / count,
                                   first + operands * (i + 1) / count, .result = i ? NULL : result};
    for (size_t i = 1; i < count; i++)
        worker_start(&shares[i].worker, read_share, &shares[i]);
    read_share(&shares[0]);
    for (size_t i = 0; i < count; i++) {
        worker_finish(&shares[i].worker);
        recordings_take(recordings, &shares[i].recordings);
    }
    return error_none();
}
