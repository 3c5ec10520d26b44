/* Takes the CUDA back end's place in a build without the CUDA Toolkit. */
#include "base/error.h"
#include "device/backends.h"
#include "device/guest.h"

static uint64_t line_bytes(void)
{
    return GPU_LINE_BYTES;
}

static int count_none(void)
{
    error_record(STATUS_DEVICE,
                 "this l2chase was built without CUDA; rebuild it with the CUDA Toolkit");
    return 0;
}

struct guest *guest_open(void *context, uint64_t address)
{
    (void)context, (void)address;
    count_none();
    return NULL;
}

struct guest *guest_open_in(void *stream, uint64_t address)
{
    return guest_open(stream, address);
}

void guest_use_stream(struct guest *guest, void *stream)
{
    (void)guest, (void)stream;
}

const struct backend cuda_backend = {DEVICE_GPU, GPU_ABILITIES, line_bytes, count_none,
                                     .is_fitted = cuda_is_on_the_bus};
