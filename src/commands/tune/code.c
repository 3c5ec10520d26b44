/* The lines that make a choice permanent. */
#include "tune.h"

#include "base/units.h"

#include <inttypes.h>

struct phrase tune_buffer_numbers(uint32_t buffers, const char *separator)
{
    struct phrase numbers = {""};
    for (int i = 0; i < TUNE_MAX_BUFFERS; i++)
        if (buffers >> i & 1)
            phrase_add(&numbers, separator, "%d", i + 1);
    return numbers;
}

bool tune_guesses_size(const struct decision *decision, uint32_t buffers)
{
    bool guesses = false;
    for (size_t i = 0; i < decision->space.buffer_count; i++)
        guesses |= buffers >> i & 1 && decision->labels[i].is_size_guessed;
    return guesses;
}

struct code tune_c_code(const struct decision *decision)
{
    const struct tune_choice *choice = &decision->outcome.best.choice;
    struct code code = {""};
    if (decision->outcome.verdict != TUNE_GAIN)
        return code;
    if (tune_guesses_size(decision, choice->buffers))
        TEXT_APPEND(code.text, "// The sizes rest on a guess; keep each within its array.\n");
    TEXT_APPEND(code.text, "struct l2chase_range ranges[] = {");
    size_t count = 0;
    for (size_t i = 0; i < decision->space.buffer_count; i++) {
        struct guest_range range = tune_range(&decision->space, choice, i);
        if (range.bytes > 0)
            TEXT_APPEND(code.text, "%s{buffer%zu, %" PRIu64 ", %.3g}", count++ ? ",\n    " : "",
                        i + 1, range.bytes, range.share);
    }
    TEXT_APPEND(code.text,
                "};\n"
                "struct l2chase_pinning *pinning;\n"
                "l2chase_pin(ranges, %zu, %" PRIu64 ", &pinning); // before the steps\n"
                "l2chase_unpin(pinning); // after them",
                count, choice->set_aside_bytes);
    return code;
}

static struct phrase python_size(uint64_t bytes)
{
    return bytes % KIB ? phrase_of("%" PRIu64, bytes) : phrase_of("\"%" PRIu64 "K\"", bytes / KIB);
}

struct code tune_python_code(const struct decision *decision)
{
    const struct tune_choice *choice = &decision->outcome.best.choice;
    struct code code = {""};
    if (decision->outcome.verdict == TUNE_GAIN)
        TEXT_APPEND(code.text,
                    "with l2chase.pinned(buffer%s, size=%s%s, set_aside=%s):\n"
                    "    ...  # the steps",
                    tune_buffer_numbers(choice->buffers, ", buffer").text,
                    python_size(choice->pinned_bytes).text,
                    choice->is_spread ? ", spread=True" : "",
                    python_size(choice->set_aside_bytes).text);
    return code;
}
