#include "saving.h"

#include "base/alloc.h"
#include "base/stats.h"

#include <math.h>
#include <stdlib.h>

#define CLEAR 2 /* intervals; chance gives that to one launch in thousands */

struct picture_time saving_between(struct picture_time a, struct picture_time b)
{
    return (struct picture_time){a.ns - b.ns, stats_combine(a.ci95_ns, b.ci95_ns)};
}

double saving_scale_to_whole(double whole, double measured)
{
    return measured == whole ? 1 : measured >= whole / 2 ? whole / measured : NAN;
}

static bool is_clear(struct picture_time difference)
{
    return fabs(difference.ns) > CLEAR * difference.ci95_ns;
}

/* How many times what was loaded L2 could have held of the launch's buffers. */
static double room_to_spare(const struct picture *picture, const struct picture_launch *launch)
{
    const struct picture_use *uses = picture->uses + launch->first_use;
    double bytes = 0;
    for (uint32_t i = 0; i < launch->use_count; i++)
        bytes += (double)uses[i].bytes * uses[i].touched_share;
    double room = (double)picture->info.cache_bytes[1];
    return launch->loaded_bytes
               ? fmax(1, (bytes > room ? room : bytes) / (double)launch->loaded_bytes)
               : 1;
}

/* Always taking the lower of two noisy times would find a saving in the noise. Loads fill only a
 * part of L2, and pinning more of it, so what they gain is scaled up to all of it. */
static struct picture_time saving_of(const struct picture *picture, uint32_t place)
{
    const struct picture_launch *launch = &picture->launches[place];
    if (launch->work != WORK_KERNEL)
        return (struct picture_time){NAN, NAN};
    struct picture_time lead = saving_between(launch->warm, launch->cold);
    bool is_cold_better = isnan(launch->warm.ns) || (lead.ns > 0 && is_clear(lead));
    struct picture_time saving =
        saving_between(launch->time, is_cold_better ? launch->cold : launch->warm);
    if (lead.ns < 0 && is_clear(lead))
        saving.ns += fmin(launch->warm.ns / 2, -lead.ns * (room_to_spare(picture, launch) - 1));
    return (struct picture_time){launch->per_step * saving.ns, launch->per_step * saving.ci95_ns};
}

/* A clear difference counts by itself. The others of a kernel are added up with their signs, and
 * count if the sum is clear: that finds a small saving in many launches, and none in noise. */
static double save_in_kernel(const struct findings *findings, uint32_t kernel, double *savings)
{
    const struct picture *picture = findings->picture;
    struct picture_time rest = {0, 0};
    double sum = NAN, unclear = 0, measured_ns = 0;
    for (uint32_t i = 0; i < picture->launch_count; i++) {
        if (findings->kernel_of[i] != kernel)
            continue;
        struct picture_time own = saving_of(picture, i);
        if (isnan(own.ns + own.ci95_ns))
            continue;
        if (is_clear(own))
            savings[i] = fmax(own.ns, 0);
        else
            rest =
                (struct picture_time){rest.ns + own.ns, stats_combine(rest.ci95_ns, own.ci95_ns)};
        unclear += !is_clear(own);
        sum = fmax(sum, 0) + savings[i];
        measured_ns += picture->launches[i].per_step * picture->launches[i].time.ns;
    }
    double rest_ns = rest.ns > rest.ci95_ns ? rest.ns : 0;
    double scale = fmax(1, saving_scale_to_whole(findings->kernels[kernel].time.ns, measured_ns));
    for (uint32_t i = 0; i < picture->launch_count; i++) {
        if (findings->kernel_of[i] != kernel)
            continue;
        struct picture_time own = saving_of(picture, i);
        if (!isnan(own.ns + own.ci95_ns) && !is_clear(own))
            savings[i] = rest_ns / unclear;
        savings[i] *= scale;
    }
    return scale * (sum + rest_ns);
}

struct buffer_worth {
    double ns, bytes;
};

static int by_worth(const void *left, const void *right)
{
    const struct buffer_worth *a = left, *b = right;
    double x = a->ns / fmax(a->bytes, 1), y = b->ns / fmax(b->bytes, 1);
    return (x < y) - (x > y);
}

static double touched_bytes(const struct launch_row *row)
{
    return fmax(0, (double)row->use.bytes * row->use.touched_share);
}

/* Resident buffers get a little, since a launch that misses nothing can still pay for write-backs.
 */
static double blame_of(const struct launch_row *row)
{
    return touched_bytes(row) * (1.01 - fmax(0, row->use.resident_share));
}

/* A launch's saving is shared among its buffers by what it misses of each. A buffer costs its part
 * of L2 in that launch. */
static double keepable(const struct findings *findings, const double *savings,
                       struct buffer_worth *worths)
{
    const struct buffer_map *map = &findings->map;
    double room = (double)findings->picture->info.cache_bytes[1], ns = 0;
    const struct launch_row *last = map->rows + map->row_count;
    for (const struct launch_row *first = map->rows, *end = first; first < last; first = end) {
        double blame = 0, bytes = 0;
        for (; end < last && end->launch == first->launch; end++) {
            blame += blame_of(end);
            bytes += touched_bytes(end);
        }

        for (const struct launch_row *row = first; row < end; row++) {
            struct buffer_worth *worth = &worths[row->buffer];
            worth->ns += blame > 0 ? savings[row->launch] * blame_of(row) / blame : 0;
            worth->bytes = fmax(worth->bytes, touched_bytes(row) * fmin(1, room / bytes));
        }
    }
    qsort(worths, map->buffer_count + 1, sizeof *worths, by_worth);

    for (size_t i = 0; i <= map->buffer_count && room > 0; i++) {
        ns += worths[i].ns * (worths[i].bytes > room ? room / worths[i].bytes : 1);
        room -= worths[i].bytes;
    }
    return ns;
}

bool saving_estimate(struct findings *findings)
{
    double *savings = alloc_array(findings->picture->launch_count, sizeof *savings);
    struct buffer_worth *worths = alloc_array(findings->map.buffer_count + 1, sizeof *worths);
    bool ok = savings && worths;
    findings->saving_ns = findings->keepable_ns = NAN;
    for (uint32_t i = 0; ok && i < findings->kernel_count; i++) {
        double saving = findings->kernels[i].saving_ns = save_in_kernel(findings, i, savings);
        if (!isnan(saving))
            findings->saving_ns = fmax(findings->saving_ns, 0) + saving;
    }
    if (ok && !isnan(findings->saving_ns))
        findings->keepable_ns = keepable(findings, savings, worths);
    free(savings);
    free(worths);
    return ok;
}
