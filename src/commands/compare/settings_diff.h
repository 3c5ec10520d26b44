/* The model, settings and circumstances of a recording, and how those of two differ. */
#pragma once

#include "recordings.h"

/* Needs the recording's subject. */
void traits_read(struct recordings *owner, struct recording *recording, const struct table *rows,
                 size_t row);

/* `classes` is a set of roles, and TRAIT_EXTENT. An unrecorded trait matches only another such. */
bool traits_match(const struct traits *one, const struct traits *other, unsigned classes);
/* "stride_bytes 64 B, not 128 B; ...". Says nothing of traits that one side did not record. */
struct phrase traits_differences(const struct traits *own, const struct traits *usual,
                                 unsigned classes);
/* The value of each trait that most of a group has, where there is one. */
struct traits traits_usual(const struct recordings *recordings, size_t group);
