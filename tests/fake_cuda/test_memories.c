/* Each --memory lays its chain where it says, and refuses what does not fit before measuring. */
#include "drive.h"

static void each_memory_has_its_own_latency(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        int cycles;
    } memories[] = {
        {"device", L2_CYCLES},         {"shared", SHARED_CYCLES},   {"cluster", CLUSTER_CYCLES},
        {"constant", CONSTANT_CYCLES}, {"texture", TEXTURE_CYCLES}, {"host", HOST_CYCLES},
        {"host-wc", HOST_CYCLES},      {"managed", L2_CYCLES},      {"peer:1", PEER_CYCLES},
    };
    machine->gpu_count = 2;
    for (size_t i = 0; i < COUNT_OF(memories); i++) {
        assert_int_equal(drive("sweep --ws 1K,64K --memory %s", memories[i].name), STATUS_OK);
        assert_string_equal(text_at(0, "memory"), memories[i].name);
        assert_row(row_count() - 1, "latency_cycles", memories[i].cycles);
    }
    assert_true(machine->gpus[0].allocated_bytes[MEMORY_HOST_WC] > 0);
    assert_true(machine->gpus[0].allocated_bytes[MEMORY_MANAGED] > 0);
}

static void a_list_is_measured_in_its_order_each_over_its_own_range(void **state)
{
    (void)state;
    assert_int_equal(drive("sweep --steps 1 --memory constant,SHARED,constant"), STATUS_OK);
    size_t last = row_count() - 1;
    assert_string_equal(text_at(0, "memory"), "constant");
    assert_row(0, "ws_bytes", 256);
    assert_row(0, "stride_bytes", 64);
    assert_string_equal(text_at(last, "memory"), "shared");
    assert_row(last, "ws_bytes", 32 << 10);
    assert_row(last, "stride_bytes", 128);
}

static void a_peer_holds_the_chain_and_is_otherwise_left_alone(void **state)
{
    (void)state;
    machine->gpu_count = 3;
    for (int run = 0; run < 2; run++) { /* the second finds peer access enabled already */
        assert_int_equal(drive("sweep --ws 1M --mode cg --device 2 --memory peer:1"), STATUS_OK);
        assert_string_equal(text_at(0, "device"), "Fake 2");
        assert_row(0, "latency_cycles", PEER_CYCLES);
    }
    assert_true(machine->gpus[1].allocated_bytes[MEMORY_DEVICE] >= 1 << 20);
    assert_int_equal(machine->gpus[1].longest_chain_nodes, 0);
    assert_false(machine->gpus[0].was_used);
}

static void a_peer_out_of_reach_is_refused(void **state)
{
    (void)state;
    assert_refused("sweep --memory peer:1", STATUS_DEVICE, "no GPU 1 for peer:1, as 1 is visible");
    assert_refused("sweep --memory peer:0", STATUS_DEVICE, "the measuring GPU itself");
    machine->gpu_count = 2;
    machine->gpus[1].open_error = cudaErrorDevicesUnavailable;
    assert_refused("sweep --memory peer:1", STATUS_DEVICE, "to open the peer GPU: device is busy");
    machine->gpus[0].lacks_peer_access = true;
    assert_refused("sweep --memory shared,peer:1", STATUS_DEVICE,
                   "GPU 0 has no peer access to GPU 1");
}

static void a_memory_that_the_gpu_lacks_is_refused(void **state)
{
    (void)state;
    machine->gpus[0].profile.capability = 89;
    machine->gpus[0].lacks_prefetch = true;
    assert_refused("sweep --memory shared,cluster", STATUS_DEVICE, "compute capability 9.0");
    assert_refused("sweep --memory managed", STATUS_DEVICE, "it cannot prefetch it");
}

static void too_much_is_refused_before_measuring(void **state)
{
    (void)state;
    static const char *const lines[] = {
        "sweep --ws 4K,255M",
        "sweep --ws 4K,255M --persist",
        "sweep --ws 4K --evict 255M",
        "sweep --ws 4K,150M --evict 150M",
        "sweep --ws 4K,150M --memory managed,device",
        "sweep --ws 4K,255M --memory managed",
        "sweep --ws 4K,255M --memory peer:1",
        "sweep --ws 4K,65M --memory texture",
        "sweep --ws 4K,65K --memory device,shared",
        "sweep --ws 4K,65K --memory cluster",
        "sweep --ws 4K,65K --memory constant",
        "sweep --ws 4M,1000T --stride 1M --memory host",
        "hist --ws 4K,255M",
        "load --ws 4K,255M",
    };
    machine->gpu_count = 2;
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        assert_refused(lines[i], STATUS_DEVICE, " has room for ");
    assert_true(machine->gpus[0].longest_chain_nodes < 4096 / GPU_LINE_BYTES);
}

static void a_gpu_that_shares_the_memory_of_the_host_leaves_half(void **state)
{
    (void)state;
    const char *line = "sweep --ws 160M --stride 1M";
    assert_int_equal(drive("%s", line), STATUS_OK);
    machine->gpus[0].is_integrated = true;
    assert_refused(line, STATUS_DEVICE, "has room for 127 MiB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DRIVE_TEST(each_memory_has_its_own_latency),
        DRIVE_TEST(a_list_is_measured_in_its_order_each_over_its_own_range),
        DRIVE_TEST(a_peer_holds_the_chain_and_is_otherwise_left_alone),
        DRIVE_TEST(a_peer_out_of_reach_is_refused),
        DRIVE_TEST(a_memory_that_the_gpu_lacks_is_refused),
        DRIVE_TEST(too_much_is_refused_before_measuring),
        DRIVE_TEST(a_gpu_that_shares_the_memory_of_the_host_leaves_half),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
