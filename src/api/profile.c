/* The public profile, which calls the program's step itself. */
#include "base/alloc.h"
#include "experiments/profile/summary.h"
#include "ranges.h"
#include "watch/called_profile.h"

#include <math.h>
#include <stdlib.h>

enum { SUMMARY_WIDTH = 100 };

/* The caller gets the first member, which points into the others. */
struct held_profile {
    struct l2chase_step_profile told;
    struct picture picture;
    struct findings findings;
    char *summary;
    struct l2chase_row *rows;
    const struct l2chase_row **row_pointers;
};

static struct l2chase_row tell_row(const struct findings *findings, const struct launch_row *row)
{
    static const char *const works[] = {"kernel", "graph", "transfer"};
    static const struct step_buffer none;
    const struct picture_launch *launch = &findings->picture->launches[row->launch];
    const struct merged_kernel *kernel = &findings->kernels[findings->kernel_of[row->launch]];
    const struct step_buffer *buffer =
        row->buffer ? &findings->map.buffers[row->buffer - 1] : &none;
    return (struct l2chase_row){
        .size = sizeof(struct l2chase_row),
        .launch = row->launch + 1,
        .kernel = kernel->name.text,
        .symbol = kernel->symbol,
        .work = works[launch->work],
        .per_step = launch->per_step,
        .time_us = launch->time.ns / 1e3,
        .cold_us = launch->cold.ns / 1e3,
        .warm_us = launch->warm.ns / 1e3,
        .time_ci95_us = launch->time.ci95_ns / 1e3,
        .cold_ci95_us = launch->cold.ci95_ns / 1e3,
        .warm_ci95_us = launch->warm.ci95_ns / 1e3,
        .loaded_bytes = isnan(launch->warm.ns) ? 0 : launch->loaded_bytes,
        .buffer = row->buffer,
        .name = buffer->name,
        .address = buffer->address,
        .buffer_bytes = buffer->bytes,
        .used_address = row->use.address,
        .used_bytes = row->use.bytes,
        .resident_pct = 100 * row->use.resident_share,
        .resident_ci95_pct = 100 * row->use.resident_ci95,
        .touched_pct = 100 * row->use.touched_share,
        .written = row->use.is_written,
        .size_guessed = row->use.is_size_guessed,
    };
}

static bool tell(struct held_profile *held, const struct named_range *names, size_t count)
{
    struct findings *findings = &held->findings;
    if (!findings_draw(findings, &held->picture, names, count))
        return false;
    const size_t row_count = findings->map.row_count;
    held->summary = summary_of_findings(findings, SUMMARY_WIDTH);
    held->rows = alloc_array(row_count + 1, sizeof *held->rows);
    held->row_pointers = alloc_array(row_count + 1, sizeof(void *));
    for (size_t i = 0; error_none() && i < row_count; i++) {
        held->rows[i] = tell_row(findings, &findings->map.rows[i]);
        held->row_pointers[i] = &held->rows[i];
    }
    held->told = (struct l2chase_step_profile){
        .size = sizeof held->told,
        .summary = held->summary,
        .action = findings_advice_word(findings->advice),
        .step_us = isnan(findings->rest_share) ? NAN : held->picture.step.ns / 1e3,
        .idle_pct = 100 * findings->idle_share,
        .saving_pct = 100 * findings->saving_ns / findings->whole_ns,
        .rows = held->row_pointers,
        .row_count = row_count,
    };
    return error_none();
}

static bool take(const struct called_step *step, struct picture *picture)
{
    struct guest *guest = guest_open(NULL, step->known_count ? step->known[0].address : 0);
    if (!guest)
        return false;
    for (size_t i = 0; i < step->known_count && error_none(); i++)
        guest->ops->check_range(guest, step->known[i]);
    if (error_none() && ranges_claim(guest->info.index)) {
        called_profile_take(guest, step, picture);
        ranges_release_claim(guest->info.index);
    }
    guest->ops->close(guest);
    return error_none();
}

static struct held_profile *take_and_tell(struct called_step step,
                                          const struct l2chase_range *ranges,
                                          const char *const *names, size_t count)
{
    struct held_profile *held = alloc_array(1, sizeof *held);
    struct guest_range *known = alloc_array(count + 1, sizeof *known);
    struct named_range *named = alloc_array(count + 1, sizeof *named);
    step.known = known;
    for (size_t i = 0; error_none() && i < count; i++)
        if (ranges[i].bytes > 0) {
            const uint64_t address = (uintptr_t)ranges[i].start, bytes = ranges[i].bytes;
            named[step.known_count] = (struct named_range){names ? names[i] : NULL, address, bytes};
            known[step.known_count++] = (struct guest_range){address, bytes, 1};
        }
    if (error_none() && take(&step, &held->picture))
        tell(held, named, step.known_count);
    free(known);
    free(named);
    return held;
}

int l2chase_profile(int (*step)(void *user), void *user, const struct l2chase_range *ranges,
                    const char *const *names, size_t count, struct l2chase_step_profile **profile)
{
    const fenv_t found = call_begin();
    struct held_profile *held = NULL;
    if (!step || !profile || (count > 0 && !ranges))
        error_record(STATUS_USAGE, "l2chase_profile got NULL; give it a step, the ranges that it "
                                   "counts, and a place for the profile");
    else
        held = take_and_tell((struct called_step){.run = step, .user = user}, ranges, names, count);
    if (profile)
        *profile = error_none() ? &held->told : NULL;
    if (!error_none())
        l2chase_free_profile((struct l2chase_step_profile *)held);
    return call_end(&found);
}

void l2chase_free_profile(struct l2chase_step_profile *profile)
{
    struct held_profile *held = (struct held_profile *)profile;
    if (!held)
        return;
    findings_free(&held->findings);
    free(held->summary);
    free(held->rows);
    free((void *)held->row_pointers);
    free(held);
}
