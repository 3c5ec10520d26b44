// Shows that reading L2's size does not evict data that a kernel has just written, and that writing
// it does. `l2chase explain flush` tries only data that was read. It shares no code with l2chase.
//
//     nvcc -arch=native evidence/flush_written.cu -o flush && ./flush
#include <cstdio>
#include <cstdlib>
#include <initializer_list>

constexpr int BLOCKS = 1024, THREADS = 256, PROBES = 4096, MOST_FLUSHES = 4;
constexpr size_t LINE_WORDS = 128 / sizeof(uint4);

static void check(cudaError_t error)
{
    if (error != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(error));
        exit(1);
    }
}

// Writes the first `words` of each line.
__global__ void write_lines(uint4 *base, size_t lines, size_t words)
{
    for (size_t i = blockIdx.x * THREADS + threadIdx.x; i < lines * words; i += BLOCKS * THREADS)
        base[i / words * LINE_WORDS + i % words] = make_uint4(i * 2654435761U, i, 7 * i, 1);
}

__global__ void read_lines(const uint4 *base, size_t lines)
{
    for (size_t i = blockIdx.x * THREADS + threadIdx.x; i < lines * LINE_WORDS;
         i += BLOCKS * THREADS)
        if (__ldcg(base + i).w > 1)
            __trap();
}

// Times single loads from lines all over the buffer.
__global__ void probe(const uint4 *base, size_t lines, double *mean_cycles)
{
    __shared__ volatile unsigned arrived;
    long long cycles = 0;
    for (size_t i = 0; i < PROBES; i++) {
        const unsigned *word = &base[i * 1000003 % lines * LINE_WORDS].x;
        long long start = clock64();
        arrived = __ldcg(word);
        cycles += clock64() - start;
    }
    (void)arrived;
    *mean_cycles = (double)cycles / PROBES;
}

int main()
{
    int l2_bytes;
    check(cudaDeviceGetAttribute(&l2_bytes, cudaDevAttrL2CacheSize, 0));
    const size_t l2_lines = l2_bytes / 128, lines = l2_lines / 2;
    uint4 *data, *other;
    double *cycles;
    check(cudaMalloc(&data, l2_bytes / 2));
    check(cudaMalloc(&other, (size_t)2 * MOST_FLUSHES * l2_bytes));
    check(cudaMallocHost(&cycles, sizeof *cycles));
    check(cudaMemset(data, 0, l2_bytes / 2));

    // `written_words` of 0 reads the data instead.
    auto mean_cycles = [&](size_t written_words, bool flush_writes, size_t flushes) {
        write_lines<<<BLOCKS, THREADS>>>(other, 2 * MOST_FLUSHES * l2_lines, LINE_WORDS);
        read_lines<<<BLOCKS, THREADS>>>(other, 2 * MOST_FLUSHES * l2_lines);
        if (written_words)
            write_lines<<<BLOCKS, THREADS>>>(data, lines, written_words);
        else
            read_lines<<<BLOCKS, THREADS>>>(data, lines);
        if (flush_writes)
            write_lines<<<BLOCKS, THREADS>>>(other, flushes * l2_lines, LINE_WORDS);
        else
            read_lines<<<BLOCKS, THREADS>>>(other, flushes * l2_lines);
        probe<<<1, 1>>>(data, lines, cycles);
        check(cudaGetLastError());
        check(cudaDeviceSynchronize());
        return *cycles;
    };

    printf("Cycles of a load from a buffer of half of L2, after a flush of 0 to %d times L2\n",
           MOST_FLUSHES);
    for (bool flush_writes : {false, true})
        for (size_t words : {(size_t)0, (size_t)2, LINE_WORDS}) {
            printf("%3zu B of each line written, flush by %s:", words * sizeof(uint4),
                   flush_writes ? "writing" : "reading");
            for (size_t flushes = 0; flushes <= MOST_FLUSHES; flushes++)
                printf(" %4.0f", mean_cycles(words, flush_writes, flushes));
            printf("\n");
        }
}
