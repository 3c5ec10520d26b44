/* The lines that put a pin into the program itself. */
#include "tune.h"

#include "base/units.h"

#include <inttypes.h>

static bool is_pin(const struct decision *decision)
{
    return tuned_kept(decision).choice.buffers != 0;
}

#define PIN_ONLY "This is only the pin; the rest of the gain needs tune --save and --plan.\n"

static bool does_more(const struct decision *decision)
{
    return decision->outcome.best.choice.streams || decision->clearing.rounds;
}

struct long_text tune_c_code(const struct tuned *tuned)
{
    const struct decision *decision = tuned->decision;
    const struct tune_choice *choice = &decision->outcome.best.choice;
    struct long_text code = {""};
    if (!is_pin(decision))
        return code;
    if (does_more(decision))
        TEXT_APPEND(code.text, "// " PIN_ONLY);
    if (tuned_guesses_size(tuned, choice->buffers))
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

struct long_text tune_python_code(const struct tuned *tuned)
{
    const struct decision *decision = tuned->decision;
    const struct tune_choice *choice = &decision->outcome.best.choice;
    struct long_text code = {""};
    if (is_pin(decision))
        TEXT_APPEND(code.text,
                    "%swith l2chase.pinned(buffer%s, size=%s%s, set_aside=%s):\n"
                    "    ...  # the steps",
                    does_more(decision) ? "# " PIN_ONLY : "",
                    tuned_buffer_numbers(choice->buffers, ", buffer").text,
                    python_size(choice->pinned_bytes).text,
                    choice->is_spread ? ", spread=True" : "",
                    python_size(choice->set_aside_bytes).text);
    return code;
}
