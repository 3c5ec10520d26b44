/* Profiles a step that l2chase calls itself. It needs none of CUDA's headers. */
#pragma once

#include "device/guest.h"
#include "experiments/profile/picture.h"

struct called_step {
    int (*run)(void *user); /* 0 is success */
    void *user;
    const struct guest_range *known;
    size_t known_count;
};

/* The guest's context is that of the step. A process takes one picture at a time. */
bool called_profile_take(struct guest *guest, const struct called_step *step,
                         struct picture *picture);
