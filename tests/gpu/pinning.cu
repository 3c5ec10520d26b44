// The library on a real GPU. With an argument it only pins and unpins, for a sanitizer.
#include "counting.cuh"

#include <l2chase.h>
#include <thread>

static int step(void *work)
{
    ((counting *)work)->step();
    return 0;
}

static void check_sweep()
{
    l2chase_device *device;
    l2chase_sweep_options options = {sizeof options, 16 << 10, 0, "ca"};
    double cycles = 0;
    auto keep = [](const l2chase_point *point, void *to) {
        *(double *)to = point->latency_cycles;
        return 0;
    };
    OK(l2chase_open(0, &device));
    OK(l2chase_sweep(device, &options, keep, &cycles));
    l2chase_close(device);
    CHECK(fabs(cycles - 32) < 0.3);
}

static void check_refusals(const counting &work)
{
    l2chase_pinning *pinning;
    void *host, *managed, *freed;
    OK(cudaMallocHost(&host, BYTES));
    OK(cudaMallocManaged(&managed, BYTES));
    OK(cudaMalloc(&freed, BYTES));
    OK(cudaFree(freed));
    for (l2chase_range range : {l2chase_range{host, BYTES, 1},
                                {managed, BYTES, 1},
                                {freed, BYTES, 1},
                                {&work, 8, 1},
                                {work.sums, 1000 * BYTES, 1}})
        CHECK(l2chase_pin(&range, 1, 0, &pinning) == L2CHASE_USAGE && !pinning);
}

static void check_too_much_is_noticed(const counting &work)
{
    l2chase_pinning *pinning;
    l2chase_range all[] = {
        {work.sums, BYTES, 1}, {work.terms[0], BYTES, 1}, {work.terms[1], BYTES, 1}};
    CHECK(l2chase_pin(all, 3, 0, &pinning) == L2CHASE_UNTRUSTED && !pinning);
    puts(l2chase_last_error());
}

static void check_capture_survives(counting &work, const l2chase_range &range,
                                   size_t set_aside_bytes)
{
    cudaGraph_t graph;
    OK(cudaStreamBeginCapture(work.stream, cudaStreamCaptureModeGlobal));
    number<<<1, 1, 0, work.stream>>>(work.terms[0]);
    std::thread([&] {
        l2chase_pinning *pinning;
        int status = l2chase_pin(&range, 1, set_aside_bytes, &pinning);
        printf("beside a capture: %d %s\n", status, l2chase_last_error());
        OK(status);
        OK(l2chase_unpin(pinning));
    }).join();
    OK(cudaStreamEndCapture(work.stream, &graph));
}

int main(int argc, char **)
{
    setvbuf(stdout, nullptr, _IOLBF, 0);
    counting work;
    const size_t found = set_aside();
    l2chase_pinning *pinning;
    // Its ends are not aligned, and it ends with its allocation.
    const l2chase_range odd = {(char *)work.sums + 13, BYTES - 13, 0.5};
    int status = l2chase_pin(&odd, 1, BYTES * 2 / 3, &pinning);
    if (argc > 1)
        return (status != L2CHASE_OK && status != L2CHASE_UNTRUSTED) || l2chase_unpin(pinning);
    printf("kept: %.3f %s\n", l2chase_kept_share(pinning), l2chase_last_error());
    CHECK(l2chase_kept_share(pinning) > 0.8 && set_aside() > found);
    OK(l2chase_unpin(pinning));
    check_sweep();
    check_refusals(work);
    check_too_much_is_noticed(work);

    l2chase_range ranges[] = {
        {work.terms[0], BYTES, 1}, {work.sums, BYTES, 1}, {work.terms[1], BYTES, 1}};
    l2chase_plan plan = {sizeof plan};
    OK(l2chase_tune(step, &work, ranges, 3, &plan));
    double before = time_us(work.stream, 0.2, [&] { work.step(); });
    for (int i = 0; i < 500; i++) // a program seldom waits before it pins
        work.step();
    OK(l2chase_pin(plan.ranges, 3, plan.set_aside_bytes, &pinning));
    double pinned = time_us(work.stream, 0.5, [&] { work.step(); });
    OK(l2chase_unpin(pinning));
    double after = time_us(work.stream, 0.2, [&] { work.step(); });
    printf("%s: %.1f us, pinned %.1f, unpinned %.1f. %s\n", plan.verdict, before, pinned, after,
           plan.reason);
    CHECK(plan.ranges[1].bytes > 0 && pinned < 0.95 * before && fabs(after / before - 1) < 0.02);
    CHECK(fabs(100 * (pinned / before - 1) - plan.change_pct) < 3);
    check_capture_survives(work, odd, BYTES * 2 / 3);
    CHECK(set_aside() == found);
    work.check_sums();
    return 0;
}
