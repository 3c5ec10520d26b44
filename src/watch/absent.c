/* Takes this folder's place in a build without the CUDA Toolkit, where no guest can be opened. */
#include "base/error.h"
#include "called_profile.h"

bool called_profile_take(struct guest *guest, const struct called_step *step,
                         struct picture *picture)
{
    (void)guest, (void)step, (void)picture;
    return failure(STATUS_DEVICE, "this l2chase was built without CUDA");
}
