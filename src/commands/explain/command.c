#include "explain.h"

#include "app/rows.h"
#include "app/select_device.h"
#include "base/alloc.h"
#include "base/units.h"
#include "experiments/explain/question.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct asked_question {
    const struct topic *topic;
    const struct question *question;
    const struct question_run *asking;
    struct verdict_text verdict;
};

struct explain_request {
    unsigned topics; /* a bit for each */
    bool shows_evidence;
};

static const struct explain_request *request_of(const struct device_run *run)
{
    static const struct explain_request everything = {~0U, true};
    return run->settings->own ? run->settings->own : &everything;
}

static const char *topic_choice(size_t index)
{
    return topic_at(index) ? topic_at(index)->name : NULL;
}

const char *explain_question_text(const struct table *rows, size_t row)
{
    int topic = cli_find_choice(topic_choice, table_text(rows, row, COL(topic)));
    const char *id = table_text(rows, row, COL(question));
    /* Rows of this id that have no set-aside are from another experiment, which only read. */
    if (strcmp(id, "unused") == 0 && isnan(table_number(rows, row, COL(set_aside_bytes))))
        return "What does it cost reads of a third of L2 while nothing is pinned?";
    const struct question *question = topic < 0 ? NULL : topic_at((size_t)topic)->questions;
    while (question && question->id && strcmp(question->id, id) != 0)
        question++;
    return question ? question->text : NULL;
}

static bool is_control(const struct evidence *evidence)
{
    return evidence->role == CONTROL_KEPT || evidence->role == CONTROL_GONE;
}

static bool add_row(const struct device_run *run, const struct asked_question *answer,
                    const struct evidence *evidence)
{
    struct table *rows = rows_add(run);
    table_put_text(rows, COL(topic), answer->topic->name);
    table_put_text(rows, COL(question), answer->question->id);
    table_put_text(rows, COL(verdict), answer->verdict.text);
    table_put_text(rows, COL(case), evidence->label);
    table_put(rows, COL(kept_share), evidence->share);
    table_put_real(rows, COL(latency_cycles), evidence->latency_cycles, 1);
    table_put_real(rows, COL(ci95_pct), evidence->ci95_pct, 2);
    table_put(rows, COL(value), evidence->value);
    table_put_text(rows, COL(unit), evidence->unit);
    table_put(rows, COL(hit_ratio), evidence->hit_ratio);
    table_put(rows, COL(offset_bytes), evidence->role == DRAWN ? evidence->offset_bytes : NAN);
    table_put_text(rows, COL(role),
                   is_control(evidence)      ? "control"
                   : evidence->role >= ASIDE ? "aside"
                                             : "case");
    table_put_text(rows, COL(status),
                   point_status_name(evidence->disturbed ? POINT_DISTURBED : POINT_OK));
    rows_put_context(run);
    table_put(rows, COL(set_aside_bytes), evidence->set_aside_bytes);
    return rows_end(run);
}

struct told {
    char text[4096];
};

/* The text gives a staircase only at ratios 0, 0.25, 0.5, 0.75 and 1. The rows have every step. */
static bool is_told(const struct evidence *evidence)
{
    bool is_stair = strcmp(evidence->label, "staircase") == 0;
    return evidence->role != DRAWN && (!is_stair || fmod(evidence->hit_ratio, 0.25) == 0);
}

static void tell(struct told *told, const struct evidence *evidence)
{
    TEXT_APPEND(told->text, "%s%s", is_control(evidence) ? "control, " : "", evidence->label);
    if (!isnan(evidence->hit_ratio))
        TEXT_APPEND(told->text, " at %.2f", evidence->hit_ratio);
    if (!isnan(evidence->set_aside_bytes))
        TEXT_APPEND(told->text, " with %s set aside", units_size(evidence->set_aside_bytes).text);
    TEXT_APPEND(told->text, ":%s", evidence->disturbed ? " disturbed" : "");
    if (!isnan(evidence->share))
        TEXT_APPEND(told->text, " %.0f%%", 100 * evidence->share);
    if (!isnan(evidence->latency_cycles))
        TEXT_APPEND(told->text, isnan(evidence->share) ? " %.1f cycles" : " kept, %.0f cycles",
                    evidence->latency_cycles);
    else if (isnan(evidence->share) && !isnan(evidence->value) &&
             strcmp(evidence->unit, "bytes") == 0)
        TEXT_APPEND(told->text, " %s", units_size(evidence->value).text);
    else if (!isnan(evidence->value) && strcmp(evidence->unit, "ns") == 0)
        TEXT_APPEND(told->text, " %.1f microseconds", evidence->value / 1e3);
    else if (isnan(evidence->share) && !isnan(evidence->value))
        TEXT_APPEND(told->text, " %.0f %s", evidence->value, evidence->unit);
}

static struct told tell_all(const struct question_run *asking, const char *lead,
                            const char *between)
{
    struct told all = {""};
    for (size_t i = 0; i < asking->count; i++)
        if (is_told(&asking->evidence[i])) {
            TEXT_APPEND(all.text, "%s%s", *all.text ? between : "", lead);
            tell(&all, &asking->evidence[i]);
        }
    return all;
}

static const char *standing(const struct asked_question *answer)
{
    const char *promised = answer->question->promised;
    if (strcmp(answer->verdict.text, INCONCLUSIVE) == 0)
        return "the evidence does not decide it";
    return !promised                                     ? "only observed here"
           : strcmp(promised, answer->verdict.text) == 0 ? EXPLAIN_CONFIRMS
                                                         : EXPLAIN_CONTRADICTS;
}

static bool add_answer(const struct device_run *run, const struct asked_question *answer)
{
    struct table *answers = result_finding(run->result, "answers", NULL);
    if (error_none()) {
        table_add_row(answers);
        table_put_text(answers, COL(topic), answer->topic->name);
        table_put_text(answers, COL(id), answer->question->id);
        table_put_text(answers, COL(question), answer->question->text);
        table_put_text(answers, COL(verdict), answer->verdict.text);
        table_put_text(answers, COL(evidence), tell_all(answer->asking, "", "; ").text);
        table_put_text(answers, COL(standing), standing(answer));
        rows_end_finding(run, answers);
        result_add(run->result, PART_PARAGRAPH, KIND_QUESTION,
                   explain_question_id(answer->topic->name, answer->question->id).text, "%s",
                   answer->question->text);
        result_add(run->result, PART_PARAGRAPH, KIND_ANSWER, standing(answer), "-> %s (%s)",
                   answer->verdict.text, standing(answer));
        if (request_of(run)->shows_evidence)
            result_verbatim(run->result, "%s", tell_all(answer->asking, "    ", "\n").text);
    }
    for (size_t i = 0; i < answer->asking->count && error_none(); i++)
        add_row(run, answer, &answer->asking->evidence[i]);
    return error_none();
}

static void add_skipped(const struct device_run *run, const struct topic *topic, size_t count)
{
    const char *reason = run->context->device->info.no_persistence;
    struct table *skipped = result_finding(run->result, "skipped", NULL);
    if (!skipped)
        return;
    table_add_row(skipped);
    table_put_text(skipped, COL(topic), topic->name);
    table_put(skipped, COL(questions), (double)count);
    table_put_text(skipped, COL(reason), reason);
    rows_end_finding(run, skipped);
    result_add(run->result, PART_PARAGRAPH, KIND_SKIPPED, NULL,
               "Skipped %zu of its questions, for lack of L2 persistence: %s.", count, reason);
    result_warn(run->result, "questions on L2 persistence are skipped, as %s", reason);
}

static bool explain_topic(const struct device_run *run, struct question_run *asking,
                          const struct topic *topic)
{
    size_t skipped = 0;
    result_heading(run->result, "%s", topic->name);
    for (const struct question *question = topic->questions; question->id; question++) {
        struct asked_question answer = {topic, question, .asking = asking};
        if (run->context->device->info.no_persistence && !question->works_without_persistence)
            skipped++;
        else if (!question_ask(asking, question, &answer.verdict) || !add_answer(run, &answer))
            return false;
    }
    if (skipped > 0)
        add_skipped(run, topic, skipped);
    return true;
}

static void say_method(const struct device_run *run)
{
    rows_introduce(run);
    result_say(run->result,
               "Most experiments read %s, stream %s past it, and then time its lines one by one "
               "to see how many L2 has kept.%s",
               units_size((double)residency_hot_bytes(run->context)).text,
               units_size((double)residency_evict_bytes(run->context)).text,
               request_of(run)->shows_evidence ? "" : " Name a topic to see its evidence.");
}

static bool explain_device(const struct device_run *run)
{
    struct residency_trials trials = {0};
    size_t first_row = run->result->rows.row_count;
    struct question_run *asking = alloc_array(1, sizeof *asking);
    bool ok = asking && device_probe_persistence(run->context->device) &&
              context_other(run->context, residency_evict_bytes(run->context)).buffer &&
              rows_open_trials(run, &trials, question_largest_bytes(run->context));
    if (ok)
        asking->trials = &trials;
    for (size_t i = 0; ok && topic_at(i); i++) {
        result_progress(run->result, topic_at(i)->name, i, TOPIC_COUNT);
        ok = !(request_of(run)->topics & 1U << i) || explain_topic(run, asking, topic_at(i));
    }
    if (ok && run->result->rows.row_count > first_row)
        say_method(run);
    residency_close(&trials);
    free(asking);
    if (ok && run->result->rows.row_count == first_row)
        return failure(STATUS_DEVICE, "%s has no L2 persistence: %s; choose another topic",
                       run->context->device->info.name, run->context->device->info.no_persistence);
    return ok;
}

static bool run_explain(const struct cli_args *args, struct result *result)
{
    size_t count = cli_operand_count(args);
    struct explain_request request = {count ? 0 : ~0U, count > 0};
    for (size_t i = 0; i < count; i++)
        request.topics |= 1U << cli_find_choice(topic_choice, cli_operand(args, i));
    return measure_as_asked(command_find(result->kind), args, &request, result);
}

/* A row holds only its question's id. CSV has no room for commas, so they travel as '|'. */
static void add_question_texts(struct table *rows)
{
    int column = table_add_column(rows, "plot_question", COLUMN_TEXT, 0);
    for (size_t row = 0; row < rows->row_count; row++) {
        const char *question = explain_question_text(rows, row);
        struct phrase text = phrase_of("%s", question ? question : "");
        for (char *comma = text.text; (comma = strchr(comma, ','));)
            *comma = '|';
        table_set_text(rows, row, column, text.text);
    }
}

static const struct cli_option *const options[] = {DEVICE_OPTIONS, NULL};

const struct command command_explain = {
    .name = "explain",
    .summary = "answer questions on persistence, streams, graphs and L1 by experiment",
    .details =
        "Runs small experiments with controls, and gives for each question the verdict, the "
        "evidence, and whether CUDA documents it or it was only observed. A verdict is "
        "inconclusive when the controls do not separate. With no topic it runs all, and leaves "
        "the evidence to the rows.",
    .examples = "l2chase explain streams graphs\nl2chase explain hit-ratio --plot hit-ratio.svg",
    .operands = "[TOPIC...]",
    .operand_choice = topic_choice,
    .options = options,
    .shown = "topic,question,case,kept_share,latency_cycles,value,unit,status",
    .summary_place = SUMMARY_FIRST,
    .plot = {.script = "explain.gp", .annotate = add_question_texts},
    .run = run_explain,
    .measure = explain_device,
    .needs = GPU_ABILITIES,
};
