/* Runs the command behind one section of a report. */
#include "report_steps.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_WORDS = 32 };

struct command_line {
    char *words[MAX_WORDS];
    char names[MAX_WORDS][32];
    int count;
};

static void add_option(struct command_line *line, const char *name, const char *value)
{
    snprintf(line->names[line->count], sizeof line->names[0], "--%s", name);
    line->words[line->count] = line->names[line->count];
    line->words[line->count + 1] = (char *)value;
    line->count += 2;
}

static bool takes(const struct command *command, const struct cli_option *option)
{
    for (const struct cli_option *const *own = command->options; *own; own++)
        if (strcmp((*own)->name, option->name) == 0)
            return true;
    return false;
}

static bool run_command(const struct report *report, const struct command *command,
                        const char *memory, struct result *result)
{
    struct command_line line = {.words = {(char *)command->name}, .count = 1};
    for (const struct cli_option *const *option = report->passed; *option; option++)
        if (cli_given(report->args, *option) && takes(command, *option))
            add_option(&line, (*option)->name, cli_text(report->args, *option));
    if (memory) {
        add_option(&line, "memory", memory);
        add_option(&line, "mode", "plain");
        add_option(&line, "steps", "2");
    }
    struct cli_args *args = cli_parse(command->options, line.count, line.words);
    bool ran = args && command->run(args, result);
    cli_free(args);
    return fault_free() && ran;
}

static bool goes_on(void *context, const struct result *result)
{
    (void)context, (void)result;
    return fault_free();
}

static void pass_warning(void *context, const char *text)
{
    result_warn(context, "%s", text);
}

static void pass_progress(void *context, const char *what, size_t done, size_t total)
{
    result_progress(context, what, done, total);
}

/* A sweep draws its curve and its tables in characters. The page has the plot for the one, and
 * shows the findings behind the others. */
static void replace_drawings(struct result *sweep)
{
    for (struct result_part **next = &sweep->parts; *next;) {
        struct result_part *part = *next;
        if (part->type == PART_FINDING && strcmp(part->text, "levels") == 0)
            part->shown = "mode,level,latency_cycles,latency_ns,fits_bytes,halfway_bytes";
        if (part->type == PART_FINDING && strcmp(part->text, "verdict") == 0)
            part->shown = "mode,base_mode,level,difference_cycles,difference_pct,ci95_pct,verdict";
        if (part->type != PART_VERBATIM) {
            next = &part->next;
            continue;
        }
        *next = part->next;
        free(part->text);
        free(part);
    }
}

static void take_over(struct result *all, struct result *part)
{
    if (strcmp(part->kind, "sweep") == 0)
        replace_drawings(part);
    for (size_t row = 0; row < part->rows.row_count && table_add_row(&all->rows); row++)
        table_put_row(&all->rows, &part->rows, row);
    struct result_part **end = &all->parts;
    while (*end)
        end = &(*end)->next;
    *end = part->parts;
    part->parts = NULL;
}

/* The first section has shown that the device and the options are sound, so a later refusal is
 * about that section alone. */
static bool skip(const struct report *report, const struct report_plan *plan, const char *memory,
                 struct result *section)
{
    int status = fault_status();
    if (plan == report->plans ||
        (status != EXIT_DEVICE && status != EXIT_USAGE && status != EXIT_UNTRUSTED))
        return false;
    char *reason = strdup(fault_text());
    fault_clear();
    if (!reason)
        return failure(EXIT_FAILED, "out of host memory for the summary; free some");
    result_say(section, "Skipped%s%s: %s.", memory ? " " : "", memory ? memory : "", reason);
    result_say(report->result, "Skipped %s: %s.", memory ? memory : plan->name, reason);
    if (status == EXIT_UNTRUSTED)
        report->result->status = status;
    free(reason);
    return fault_free();
}

static bool measure_once(const struct report *report, const struct report_plan *plan,
                         const char *memory, struct result *section)
{
    struct result part;
    result_init(&part, plan->command->name);
    memcpy(part.run_id, section->run_id, sizeof part.run_id);
    part.listener = (struct result_listener){goes_on, pass_warning, pass_progress, report->result};
    if (memory)
        result_heading(&part, "--memory %s", memory);
    bool ran = run_command(report, plan->command, memory, &part);
    if (ran)
        take_over(section, &part);
    if (ran && part.status != EXIT_DONE)
        report->result->status = part.status;
    result_free(&part);
    return ran ? fault_status() == EXIT_DONE : skip(report, plan, memory, section);
}

bool report_measure(const struct report *report, const struct report_plan *plan,
                    struct page_section *section, const char *run_id)
{
    section->result.kind = plan->command->name;
    snprintf(section->result.run_id, sizeof section->result.run_id, "%s", run_id);
    bool ok = plan->memories || measure_once(report, plan, NULL, &section->result);
    for (const char *const *memory = plan->memories; ok && memory && *memory; memory++)
        ok = measure_once(report, plan, *memory, &section->result);
    section->has_rows = section->result.rows.row_count > 0;
    return ok;
}
