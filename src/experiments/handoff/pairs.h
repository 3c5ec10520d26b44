/* The time that a word takes from one SM to another, for every pair of them. */
#pragma once

#include "analysis/stopping.h"
#include "measure/point.h"

struct pair_tally {
    struct sampling_state sampling; /* one way, in cycles */
    double slowest_mhz, fastest_mhz, mhz_sum;
};

struct pair_times {
    struct measure_context *context;
    enum memory_kind memory; /* the device's, or a cluster's */
    enum handoff_mode mode;
    double precision_pct;
    /* Called as the work goes on, with `listener`; may be NULL. */
    void (*progress)(void *listener, size_t done, size_t total);
    void *listener;

    struct pair_tally *tallies; /* for each two places in the device's list of SMs */
    int places[DEVICE_MAX_SMS]; /* of each SM's id in that list */
    bool lacked_partner;        /* some SM gave up waiting, though nothing else had the GPU */
    bool is_incomplete;         /* disturbed launches left the search for clusters unfinished */
};

/* Set the members up to `listener` first. Free the times also if this fails. */
bool pair_times_measure(struct pair_times *times);
void pair_times_free(struct pair_times *times);

/* The time between the SMs at two different indices of the device's `sms`. False for a pair that
 * never shared a cluster. */
bool pair_times_point(const struct pair_times *times, int place, int other, struct point *point);
