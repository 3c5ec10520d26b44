/* The model, settings and circumstances of a recording, and how those of two differ. */
#pragma once

#include "recordings.h"

/* Reads the traits that are columns. The extent is read from the curves of one memory. */
void traits_read(struct recordings *owner, struct traits *traits, const struct table *rows,
                 size_t row);
void traits_read_extent(struct recordings *owner, struct traits *traits,
                        const struct compared_run *compared, const char *memory);

/* `classes` is a set of roles, and TRAIT_EXTENT. An empty column matches a missing one. */
bool traits_match(const struct traits *one, const struct traits *other, unsigned classes);
/* "stride_bytes 64 B, not 128 B; ...". Says nothing of traits that one side did not record. */
struct phrase traits_differences(const struct traits *own, const struct traits *usual,
                                 unsigned classes);
/* The same for the first part that a recording and its baseline both hold. */
struct phrase traits_against_base(const struct recording *recording, unsigned classes);
/* The value of each trait that most of a group has, where there is one. */
struct traits traits_usual(const struct recordings *recordings, size_t group);
/* The memory clock and the ECC state, with every other trait unknown. */
struct traits traits_memory_state(struct traits traits);
