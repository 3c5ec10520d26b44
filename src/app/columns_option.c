#include "columns_option.h"

const struct cli_option option_columns = {
    .name = "columns",
    .type = CLI_TEXT,
    .value_name = "LIST",
    .help =
        "which column of another tool's table is what, by number or title, as in "
        "ws_kib=1,latency_ns=Median; the names are ws_bytes, ws_kib, ws_mib, ws_gib, latency_ns, "
        "latency_cycles and a sweep's other columns"};
