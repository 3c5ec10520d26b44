/* Any text is either refused with a reason, or read as sizes that read the same when printed. */
#include "fuzz.h"

#include "cli.h"

#include <inttypes.h>
#include <string.h>

static void check_round_trip(uint64_t bytes)
{
    char text[32];
    snprintf(text, sizeof text, "%" PRIu64, bytes);
    uint64_t again = 0;
    REQUIRE(!cli_read_size(text, &again) && again == bytes);
}

static void check_list(const char *text, const uint64_t *single)
{
    static struct size_range ranges[CLI_MAX_RANGES];
    size_t count = 0;
    const char *wrong = cli_read_sizes(text, ranges, &count);
    if (single && *single > 0)
        REQUIRE(!wrong && count == 1 && ranges[0].from == *single && ranges[0].to == *single);
    REQUIRE(wrong ? *wrong != '\0' : count >= 1 && count <= CLI_MAX_RANGES);
    for (size_t i = 0; !wrong && i < count; i++) {
        REQUIRE(ranges[i].from > 0 && ranges[i].from <= ranges[i].to);
        check_round_trip(ranges[i].to);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    if (!text)
        return 0;
    uint64_t bytes = 0;
    const char *wrong = cli_read_size(text, &bytes);
    if (!wrong) {
        REQUIRE(!strchr(text, '-'));
        check_round_trip(bytes);
    }
    check_list(text, wrong ? NULL : &bytes);
    free(text);
    return 0;
}
