/* The entry for NVTX, whose interface is declared by hand, against the toolkit's own headers. */
#include "drive.h"

#include "inject/nvtx.c" // NOLINT(bugprone-suspicious-include)

#include "base/text.h"

static char noted[64];

void intercept_note_range(bool begins)
{
    TEXT_APPEND(noted, "%c", begins ? '(' : ')');
}

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>

#define NOTE(mark) TEXT_APPEND(noted, mark)
#define EVENT(type, member, value)                                                                 \
    (&(nvtxEventAttributes_t){NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE,                         \
                              .messageType = NVTX_MESSAGE_TYPE_##type, .message.member = (value)})

static void assert_noted(const char *expected)
{
    assert_string_equal(noted, expected);
    *noted = '\0';
}

static void only_the_outermost_range_of_the_name_counts(void)
{
    nvtxRangePushA("epoch");
    nvtxRangePushA("steps");
    nvtxRangePop();
    nvtxRangePushA("step");
    nvtxRangePushA("step");
    nvtxRangeEnd(nvtxRangeStartA("step"));
    nvtxRangePushA(NULL);
    nvtxRangePop();
    nvtxRangePop();
    NOTE("x");
    nvtxRangePop();
    NOTE("y");
    nvtxRangePop();
    nvtxRangePop();
    assert_noted("(x)y");

    nvtxRangeId_t step = nvtxRangeStartA("step"), other = nvtxRangeStartA("other");
    nvtxRangePushA("step");
    nvtxRangePop();
    nvtxRangeEnd(other);
    NOTE("x");
    nvtxRangeEnd(step);
    assert_noted("(x)");
}

static void every_way_to_give_the_name_counts(void)
{
    nvtxDomainHandle_t domain = nvtxDomainCreateA("solver");
    const nvtxEventAttributes_t *events[] = {
        EVENT(ASCII, ascii, "step"),
        EVENT(UNICODE, unicode, L"step"),
        EVENT(REGISTERED, registered, nvtxDomainRegisterStringA(domain, "step")),
        EVENT(REGISTERED, registered, nvtxDomainRegisterStringW(domain, L"step")),
        EVENT(REGISTERED, registered, nvtxDomainRegisterStringA(domain, "other")),
        EVENT(UNICODE, unicode, L"st\u00e9p"),
    };
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        nvtxRangePushEx(events[i]);
        nvtxRangePop();
        nvtxRangeEnd(nvtxRangeStartEx(events[i]));
        nvtxDomainRangePushEx(domain, events[i]);
        nvtxDomainRangePop(domain);
        nvtxDomainRangeEnd(domain, nvtxDomainRangeStartEx(domain, events[i]));
        assert_noted(i < 4 ? "()()()()" : "");
    }
    nvtxRangePushW(L"step");
    nvtxRangePop();
    nvtxRangeEnd(nvtxRangeStartW(L"step"));
    assert_noted("()()");
}

static void each_domain_has_its_own_stack(void)
{
    nvtxRangePushA("other");
    nvtxDomainRangePushEx(nvtxDomainCreateA("solver"), EVENT(ASCII, ascii, "step"));
    nvtxRangePop();
    nvtxDomainRangePushEx(nvtxDomainCreateA("mesh"), EVENT(ASCII, ascii, "other"));
    NOTE("x");
    nvtxDomainRangePop(nvtxDomainCreateW(L"solver"));
    assert_noted("(x)");
}

static void ranges_reach_the_hooks(void **state)
{
    (void)state;
    unsetenv("NVTX_INJECTION64_PATH");
    setenv("L2CHASE_RANGE", "step", 1);
    InitializeInjectionNvtx2_fnptr = InitializeInjectionNvtx2;
    only_the_outermost_range_of_the_name_counts();
    every_way_to_give_the_name_counts();
    each_domain_has_its_own_stack();
}
#else
static void ranges_reach_the_hooks(void **state)
{
    (void)state;
    skip();
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(ranges_reach_the_hooks)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
