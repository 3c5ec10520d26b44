/* Copies between the GPU's memory and the host's or a peer's. */
#include "base/host.h"
#include "cuda_device.h"

/* Each direction has a stream, and so a copy engine, of its own. The host times them, from the
 * first call to the end of the last copy. */
bool cuda_transfer(struct device *device, const struct transfer_step *step, double *elapsed_ns)
{
    struct gpu *gpu = (struct gpu *)device;
    char *own = ((struct gpu_buffer *)step->own)->base;
    char *other = ((struct gpu_buffer *)step->other)->base;
    uint64_t bytes = step->bytes, offset = step->goes_in ? bytes : 0;
    cudaStream_t in = cuda_stream(gpu, 0), out = cuda_stream(gpu, 1);
    bool ok = in && out;
    double start_ns = host_now_ns();
    for (int i = 0; ok && i < step->count; i++)
        ok =
            (!step->goes_in || cuda_check(cudaMemcpyAsync(own, other, bytes, cudaMemcpyDefault, in),
                                          "to copy to the GPU")) &&
            (!step->goes_out || cuda_check(cudaMemcpyAsync(other + offset, own + offset, bytes,
                                                           cudaMemcpyDefault, out),
                                           "to copy from the GPU"));
    /* Windows' driver holds the second stream's copies back until something asks about them. */
    cudaError_t state = ok ? cudaStreamQuery(out) : cudaSuccess;
    ok = ok && (state == cudaErrorNotReady || cuda_check(state, "to copy from the GPU")) &&
         cuda_check(cudaStreamSynchronize(in), "to copy to the GPU") &&
         cuda_check(cudaStreamSynchronize(out), "to copy from the GPU");
    *elapsed_ns = host_now_ns() - start_ns;
    return ok;
}
