// The least that any CUDA program pays: a context, and one kernel.
__global__ void nothing()
{
}

int main()
{
    nothing<<<1, 1>>>();
    return cudaDeviceSynchronize() != cudaSuccess;
}
