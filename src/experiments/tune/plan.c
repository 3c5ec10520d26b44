#include "plan.h"

#include "base/error.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

#define SAME_SIZE 0.05 /* an end is found only to about 1% */

#define HASH_BASE 16777619U /* saved plans hold these hashes, so they can never change */

/* A polynomial in the launches, so that the step can be turned with one operation. */
struct step_hashes {
    uint32_t kernels, grids;
    uint32_t power; /* of the base, by the number of launches */
};

static uint32_t hash_of_name(const struct picture *picture, uint32_t launch)
{
    uint32_t hash = 0;
    for (const char *at = picture->names + picture->launches[launch].name; *at; at++)
        hash = (hash ^ (unsigned char)*at) * HASH_BASE;
    return hash;
}

static void add_launch(struct step_hashes *hashes, const struct picture *picture, uint32_t launch,
                       uint32_t weight)
{
    hashes->kernels = hashes->kernels * HASH_BASE + weight * hash_of_name(picture, launch);
    hashes->grids = hashes->grids * HASH_BASE + weight * (uint32_t)picture->launches[launch].blocks;
}

static struct step_hashes hash_step(const struct picture *picture, uint32_t launch_count)
{
    struct step_hashes hashes = {0, 0, 1};
    for (uint32_t i = 0; i < launch_count; i++, hashes.power *= HASH_BASE)
        add_launch(&hashes, picture, i, 1);
    return hashes;
}

bool plan_add_symbol(struct saved_plan *plan, const char *symbol, uint32_t *place)
{
    size_t at = 0, bytes = strlen(symbol) + 1;
    while (at < PLAN_SYMBOL_BYTES && plan->symbols[at] && strcmp(plan->symbols + at, symbol) != 0)
        at += strlen(plan->symbols + at) + 1;
    if (at + bytes >= PLAN_SYMBOL_BYTES)
        return false;
    memcpy(plan->symbols + at, symbol, bytes);
    *place = (uint32_t)at;
    return true;
}

static bool describe(struct saved_plan *plan, const struct picture *picture, struct use_place place,
                     struct plan_buffer *buffer)
{
    const struct picture_launch *launch = &picture->launches[place.launch];
    const struct picture_use *use = &picture->uses[place.use];
    *buffer = (struct plan_buffer){place.launch, 0, launch->blocks, use->word, use->bytes};
    return plan_add_symbol(plan, picture->names + launch->name, &buffer->symbol) ||
           failure(STATUS_FAILED, "the names of the plan's kernels are too long to be saved");
}

bool plan_make(struct saved_plan *plan, const struct decision *decision,
               const struct picture *picture)
{
    const struct tune_outcome *outcome = &decision->outcome;
    const struct tune_space *space = &decision->space;
    const struct tune_trial best =
        outcome->verdict == TUNE_GAIN ? outcome->best : (struct tune_trial){0};
    double cleared = 1 + (decision->clearing.rounds ? decision->clearing.pct / 100 : 0);
    memset(plan, 0, sizeof *plan);
    TEXT_APPEND(plan->device, "%s", picture->info.name);
    plan->l2_bytes = picture->info.cache_bytes[1];
    plan->launch_count = picture->steps == STEPS_EQUAL ? picture->launch_count : 0;
    const struct step_hashes hashes = hash_step(picture, plan->launch_count);
    plan->kernels_hash = hashes.kernels, plan->grids_hash = hashes.grids;
    plan->clears_graphs = decision->clearing.rounds > 0;
    plan->step_us = outcome->baseline_ns / cleared / 1e3;
    plan->change_pct = 100 * (cleared * (1 + best.change.pct / 100) - 1);
    plan->is_spread = best.choice.is_spread;
    plan->pinned_bytes = best.choice.pinned_bytes;
    plan->unstreamed_bytes = best.choice.unstreamed_bytes;
    plan->set_aside_bytes = best.choice.buffers ? best.choice.set_aside_bytes : 0;
    for (size_t i = 0; i < space->buffer_count; i++)
        if (best.choice.buffers >> i & 1)
            describe(plan, picture, decision->labels[i].place, &plan->pins[plan->pin_count++]);
    for (size_t i = 0; i < space->stream_count && plan->stream_count < TUNE_MAX_STREAMS; i++)
        if (tune_streams(&best.choice, &space->streams[i]))
            describe(plan, picture, space->streams[i].place, &plan->streams[plan->stream_count++]);
    return error_none();
}

/* From worst to best. */
enum plan_fit { OTHER_KERNELS, OTHER_SHAPE, FITS };

static enum plan_fit find_in_launch(const struct saved_plan *plan, const struct plan_buffer *buffer,
                                    const struct picture *picture, struct use_place *place)
{
    const struct picture_launch *launch = &picture->launches[place->launch];
    if (strcmp(picture->names + launch->name, plan->symbols + buffer->symbol) != 0)
        return OTHER_KERNELS;
    for (place->use = launch->first_use; place->use < launch->first_use + launch->use_count;
         place->use++) {
        const struct picture_use *use = &picture->uses[place->use];
        if (use->word == buffer->word &&
            (launch->blocks == buffer->blocks || !plan->launch_count) &&
            fabs((double)use->bytes - (double)buffer->bytes) <= SAME_SIZE * (double)buffer->bytes)
            return FITS;
    }
    return OTHER_SHAPE;
}

/* Where steps vary, places in them mean little, and any launch of the kernel will do. */
static enum plan_fit find(const struct saved_plan *plan, const struct plan_buffer *buffer,
                          const struct picture *picture, uint32_t turn, struct use_place *place)
{
    enum plan_fit best = OTHER_KERNELS;
    for (uint32_t i = 0; best != FITS && i < (plan->launch_count ? 1 : picture->launch_count);
         i++) {
        place->launch = (buffer->launch + turn + i) % picture->launch_count;
        enum plan_fit fit = find_in_launch(plan, buffer, picture, place);
        best = fit > best ? fit : best;
    }
    return best;
}

static enum plan_fit match_turned(const struct saved_plan *plan, const struct picture *picture,
                                  uint32_t turn, struct decision *decision)
{
    struct tune_space *space = &decision->space;
    enum plan_fit worst = FITS;
    for (uint32_t i = 0; worst != OTHER_KERNELS && i < plan->pin_count + plan->stream_count; i++) {
        uint32_t stream = i - plan->pin_count;
        enum plan_fit fit =
            i < plan->pin_count
                ? find(plan, &plan->pins[i], picture, turn, &decision->labels[i].place)
                : find(plan, &plan->streams[stream], picture, turn, &space->streams[stream].place);
        worst = fit < worst ? fit : worst;
    }
    return worst;
}

static void choose_all(const struct saved_plan *plan, const struct picture *picture,
                       struct decision *decision)
{
    struct tune_space *space = &decision->space;
    space->buffer_count = plan->pin_count;
    space->stream_count = plan->stream_count;
    for (size_t i = 0; i < plan->pin_count; i++) {
        const struct picture_use *use = &picture->uses[decision->labels[i].place.use];
        space->buffers[i] = (struct guest_range){use->address, use->bytes, 1};
    }
    for (size_t i = 0; i < plan->stream_count; i++) {
        const struct use_place place = space->streams[i].place;
        const struct picture_use *use = &picture->uses[place.use];
        space->streams[i] = (struct stream_option){place, 0, 1, use->address, use->bytes};
    }
    uint32_t buffers = (uint32_t)(((uint64_t)1 << plan->pin_count) - 1);
    uint64_t bytes = tune_bytes_of(space, buffers);
    decision->outcome.best.choice =
        (struct tune_choice){buffers,
                             plan->is_spread,
                             plan->pinned_bytes < bytes ? plan->pinned_bytes : bytes,
                             plan->set_aside_bytes,
                             plan->stream_count > 0,
                             plan->unstreamed_bytes};
}

/* A step is a cycle, so another run may find it starting at another launch. */
bool plan_match(const struct saved_plan *plan, const struct picture *picture,
                struct decision *decision)
{
    enum plan_fit best = OTHER_KERNELS;
    if (strcmp(plan->device, picture->info.name) != 0 ||
        plan->l2_bytes != picture->info.cache_bytes[1])
        return failure(STATUS_USAGE, "the plan is for %s, and this is %s", plan->device,
                       picture->info.name);
    if (plan->launch_count && plan->launch_count != picture->launch_count)
        return failure(STATUS_USAGE, "the plan is for a step of %u launches, and this one has %u",
                       plan->launch_count, picture->launch_count);
    struct step_hashes hashes = hash_step(picture, plan->launch_count);
    for (uint32_t turn = 0; best != FITS && (turn == 0 || turn < plan->launch_count); turn++) {
        enum plan_fit fit = hashes.kernels != plan->kernels_hash ? OTHER_KERNELS
                            : hashes.grids != plan->grids_hash
                                ? OTHER_SHAPE
                                : match_turned(plan, picture, turn, decision);
        best = fit > best ? fit : best;
        add_launch(&hashes, picture, turn, 1 - hashes.power); /* the first becomes the last */
    }
    if (best != FITS)
        return failure(STATUS_USAGE, "the plan is for %s",
                       best == OTHER_SHAPE ? "buffers of other sizes" : "other kernels");
    choose_all(plan, picture, decision);
    return true;
}
