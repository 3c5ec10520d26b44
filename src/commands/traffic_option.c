#include "traffic_option.h"

#include "device/device.h"

static const char *traffic_choice(size_t index)
{
    static const char *const names[] = {
        [TRAFFIC_READ] = "read", [TRAFFIC_WRITE] = "write", [TRAFFIC_COPY] = "copy"};
    return index < COUNT_OF(names) ? names[index] : NULL;
}

const struct cli_option option_traffic = {.name = "traffic",
                                          .type = CLI_CHOICES,
                                          .value_name = "KINDS",
                                          .help = "what the SMs that make the traffic do",
                                          .preset = "read,write,copy",
                                          .choice = traffic_choice};
