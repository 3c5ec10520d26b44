/* What the driver's management library, NVML, and the kernel say of a GPU at this moment. Nothing
 * is ever set. A question that they refuse is no error: its answer is NAN, or no cause. */
#pragma once

#include "base/text.h"
#include "device.h"

/* Below this share of its rated value, a clock is held down. */
#define FULL_CLOCK_SHARE 0.95

/* What holds a clock down. */
enum throttle {
    THROTTLE_BRAKE = 1,
    THROTTLE_HEAT = 2,
    THROTTLE_HARDWARE = 4, /* heat or power, but the driver does not say which */
    THROTTLE_POWER_CAP = 8,
    THROTTLE_LOWERED_CAP = 16, /* a cap below the card's default */
    THROTTLE_LOCKED = 32,
    THROTTLE_FAULTS = THROTTLE_BRAKE | THROTTLE_HEAT | THROTTLE_HARDWARE,
    THROTTLE_ON_PURPOSE = THROTTLE_LOWERED_CAP | THROTTLE_LOCKED,
};

unsigned gpu_throttle(const struct device_info *info); /* a set of enum throttle */
struct phrase throttle_names(unsigned causes);         /* "power-brake heat"; "unknown" for none */

struct gpu_state {
    double memory_mhz;
    double ecc_errors;    /* uncorrected, since the driver was loaded */
    double remap_pending; /* 1 if a row or a page of memory awaits a reset to be replaced */
    double remap_failed;
    /* Of the PCIe link. The generation drops while the link is idle. */
    double generation, lanes, best_generation, best_lanes;
    /* The width of the card's port, and the rate of the slowest link from there to the host, as
     * they are built. A virtual machine hides both. */
    double slot_lanes, path_gb_s;
};

struct gpu_state gpu_state_read(const struct device_info *info);
double pcie_gb_s(double generation, double lanes); /* one way, before the packets' headers */
