/* Any text is either refused with a reason, or read as a plan that reads the same when written. */
#include "fuzz.h"

#include "base/error.h"
#include "commands/tune/plan_file.h"

#include <string.h>

static struct saved_plan plan, again;

static void check_round_trip(void)
{
    char *text = NULL;
    size_t bytes = 0;
    FILE *stream = open_memstream(&text, &bytes);
    REQUIRE(stream && plan_file_write(stream, &plan) && fclose(stream) == 0);
    REQUIRE(plan_file_parse(&again, text, bytes, "written"));
    again.step_us = plan.step_us; /* these are rounded */
    again.change_pct = plan.change_pct;
    REQUIRE(memcmp((const char *)&plan, (const char *)&again, sizeof plan) == 0);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = calloc(size + 1, 1);
    if (!text)
        return 0;
    memcpy(text, data, size);
    error_clear();
    if (plan_file_parse(&plan, text, size, "input"))
        check_round_trip();
    else
        REQUIRE(error_status() == STATUS_FAILED && strstr(error_text(), "input"));
    free(text);
    return 0;
}
