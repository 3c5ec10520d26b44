// A user's program that shares no code with l2chase, to try the advice of `persist` on.
//
// Each line of input is: reuse hot_bytes other_bytes writes_pct strategy set_aside window ratio.
// The answer is the microseconds of a step with nothing done, and with that advice applied.
#include <cstdio>
#include <cstring>

static const int THREADS = 512;

#define EACH(i, n)                                                                                 \
    for (size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x; i < (n);                        \
         i += (size_t)gridDim.x * blockDim.x)

__device__ size_t somewhere(size_t i, unsigned step, size_t n)
{
    unsigned long long x = (i + 1 + ((unsigned long long)step << 32)) * 0x9e3779b97f4a7c15ULL;
    x = (x ^ x >> 31) * 0xd6e8feb86659fd93ULL;
    return (x >> 32) * n >> 32;
}

__device__ float total(float4 v)
{
    return v.x + v.y + v.z + v.w;
}

__global__ void sum(const float4 *in, size_t n, bool streams, float *out)
{
    float s = 0;
    EACH(i, n) s += total(streams ? __ldcs(in + i) : in[i]);
    if (s == 12345)
        *out = s;
}

__global__ void add(const float4 *a, const float4 *b, float4 *c, size_t n, int streams)
{
    EACH(i, n)
    {
        float4 x = streams ? __ldcs(a + i) : a[i], y = streams ? __ldcs(b + i) : b[i];
        float4 z = {x.x + y.x, x.y + y.y, x.z + y.z, x.w + y.w};
        if (streams > 1)
            __stcs(c + i, z);
        else
            c[i] = z;
    }
}

__global__ void fill(float4 *c, size_t n, bool streams)
{
    EACH(i, n)
    {
        if (streams)
            __stcs(c + i, {0, 0, 0, 0});
        else
            c[i] = {0, 0, 0, 0};
    }
}

__global__ void scale(float4 *v, size_t n)
{
    EACH(i, n) v[i] = {v[i].x * 2, v[i].y * 2, v[i].z * 2, v[i].w * 2};
}

__global__ void gather(const float4 *table, size_t n, size_t lookups, unsigned step, float *out)
{
    float s = 0;
    EACH(i, lookups) s += total(table[somewhere(i, step, n)]);
    if (s == 12345)
        *out = s;
}

__global__ void count(unsigned *bins, size_t n, size_t adds, unsigned step)
{
    EACH(i, adds) atomicAdd(bins + somewhere(i, step, n), 1);
}

struct program {
    char reuse[16], strategy[16];
    size_t hot_bytes, other_bytes, set_aside_bytes, window_bytes;
    int writes_pct;
    float ratio;
    float4 *hot, *other;
    float *out;
    cudaStream_t stream;
};

// Four elements to a thread.
static unsigned blocks(size_t n)
{
    return (n + 4 * THREADS - 1) / (4 * THREADS);
}

static void step(const program &p, int streams, unsigned number)
{
    size_t n = p.hot_bytes / sizeof(float4), lookups = p.hot_bytes / 64;
    if (!strcmp(p.reuse, "cyclic"))
        sum<<<blocks(n), THREADS, 0, p.stream>>>(p.hot, n, false, p.out);
    else if (!strcmp(p.reuse, "update"))
        scale<<<blocks(n), THREADS, 0, p.stream>>>(p.hot, n);
    else if (!strcmp(p.reuse, "random"))
        gather<<<blocks(lookups), THREADS, 0, p.stream>>>(p.hot, n, lookups, number, p.out);
    else
        count<<<blocks(lookups), THREADS, 0, p.stream>>>((unsigned *)p.hot, 4 * n, lookups, number);
    n = p.other_bytes / sizeof(float4);
    size_t third = n / 3 / 256 * 256;
    if (p.writes_pct == 0)
        sum<<<blocks(n), THREADS, 0, p.stream>>>(p.other, n, streams, p.out);
    else if (p.writes_pct == 100)
        fill<<<blocks(n), THREADS, 0, p.stream>>>(p.other, n, streams > 1);
    else
        add<<<blocks(third), THREADS, 0, p.stream>>>(p.other, p.other + third, p.other + 2 * third,
                                                     third, streams);
}

static double time_steps(const program &p, bool advised)
{
    const int WARM = 30, TIMED = 40;
    size_t old_limit = 0;
    cudaStreamAttrValue attr = {};
    bool pins = advised && p.window_bytes > 0;
    if (pins) {
        cudaDeviceGetLimit(&old_limit, cudaLimitPersistingL2CacheSize);
        cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, p.set_aside_bytes);
        attr.accessPolicyWindow = {p.hot, p.window_bytes, p.ratio, cudaAccessPropertyPersisting,
                                   cudaAccessPropertyStreaming};
        cudaStreamSetAttribute(p.stream, cudaStreamAttributeAccessPolicyWindow, &attr);
    }
    int streams =
        !advised ? 0 : !strcmp(p.strategy, "stream-loads") + 2 * !strcmp(p.strategy, "stream-all");
    cudaEvent_t events[2];
    for (int i = 0; i <= WARM + TIMED; i++) {
        if (i == WARM || i == WARM + TIMED) {
            cudaEventCreate(&events[i > WARM]);
            cudaEventRecord(events[i > WARM], p.stream);
        }
        step(p, streams, i);
    }
    float ms = 0;
    cudaStreamSynchronize(p.stream);
    cudaEventElapsedTime(&ms, events[0], events[1]);
    if (pins) {
        attr.accessPolicyWindow.num_bytes = 0;
        cudaStreamSetAttribute(p.stream, cudaStreamAttributeAccessPolicyWindow, &attr);
        cudaCtxResetPersistingL2Cache();
        cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, old_limit);
    }
    return 1e3 * ms / TIMED;
}

int main()
{
    const int TURNS = 3;
    program p = {};
    cudaStreamCreate(&p.stream);
    cudaMalloc(&p.out, sizeof *p.out);
    while (scanf("%15s %zu %zu %d %15s %zu %zu %f", p.reuse, &p.hot_bytes, &p.other_bytes,
                 &p.writes_pct, p.strategy, &p.set_aside_bytes, &p.window_bytes, &p.ratio) == 8) {
        cudaMalloc(&p.hot, p.hot_bytes);
        cudaMalloc(&p.other, p.other_bytes);
        cudaMemset(p.hot, 0, p.hot_bytes);
        cudaMemset(p.other, 0, p.other_bytes);
        double us[2] = {};
        for (int turn = 0; turn < 2 * TURNS; turn++)
            us[turn % 2] += time_steps(p, turn % 2) / TURNS;
        printf("%.2f %.2f\n", us[0], us[1]);
        if (cudaFree(p.hot) || cudaFree(p.other) || cudaGetLastError())
            return 1;
    }
    return 0;
}
