/* Sorts SMs into groups by the times between each two. Pure. */
#pragma once

#include <stdbool.h>

enum { NO_SM_GROUP = -1 };

/* `times` has a row of `count` for each SM, and is symmetric, with NAN for a pair that has no time.
 * Both number the groups from 0 in the order of their first SMs, and return how many there are. */

/* SMs that a pair with a time joins, directly or through others. An SM in no such pair has none. */
int sm_groups_of_links(const double *times, int count, int *groups);

/* If the times fall into a fast and a slow class, the SMs that the fast pairs join, and otherwise
 * one group. Returns 0, and no SM has a group, if slow pairs lie within those groups or an SM has
 * too few times to tell; also on failure. */
int sm_groups_of_times(const double *times, int count, int *groups);
