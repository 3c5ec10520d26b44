/* Sorts SMs into groups by the times between each two. Pure. */
#pragma once

#include <stdbool.h>

enum { NO_SM_GROUP = -1 };

/* `times` has a row of `count` for each SM, and is symmetric, with NAN for a pair that has no time.
 * Both number the groups from 0 in the order of their first SMs, and return how many there are. */

/* Two SMs share a group if pairs that have a time connect them, directly or through other SMs. An
 * SM that is in no such pair gets NO_SM_GROUP. */
int sm_groups_of_links(const double *times, int count, int *groups);

/* If the times fall into a fast and a slow class, the fast pairs connect the groups; otherwise all
 * SMs are one group. Returns 0, with NO_SM_GROUP for all, if a slow pair lies within a group, if an
 * SM has too few times to tell, or on failure. */
int sm_groups_of_times(const double *times, int count, int *groups);
