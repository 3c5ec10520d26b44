/* summary.json. Its keys are a promise; docs/report.md lists them. */
#include "figures.h"

#include "results/json_write.h"

#include <string.h>

const char headlines_json_start[] = "{\n  \"schema\": 1,\n  \"command\": \"report\",";

static const char *const trust_names[] = {[TRUST_OK] = "ok",
                                          [TRUST_NOISY] = "noisy",
                                          [TRUST_INCONCLUSIVE] = "inconclusive",
                                          [TRUST_DISTURBED] = "disturbed"};

static void put_text(FILE *stream, const char *before, const char *key, const char *text)
{
    fprintf(stream, "%s\"%s\": ", before, key);
    if (text && *text)
        write_json_string(stream, text);
    else
        fputs("null", stream);
}

static void put_number(FILE *stream, const char *before, const char *key, double value,
                       int decimals)
{
    fprintf(stream, "%s\"%s\": ", before, key);
    if (isfinite(value))
        fprintf(stream, "%.*f", decimals, value + 0.0); /* the sum turns -0 into 0 */
    else
        fputs("null", stream);
}

static const char *before_member(size_t index)
{
    return index ? ",\n    " : "\n    ";
}

static void put_device(FILE *stream, const struct table *rows)
{
    static const char *const texts[] = {COL(uuid), COL(host), COL(driver), COL(ecc)};
    static const char *const numbers[] = {COL(sm_count), COL(sm), COL(l1_bytes), COL(l2_bytes),
                                          COL(l3_bytes)};
    fputs(",\n  \"device\": {", stream);
    put_text(stream, before_member(0), "name", table_text(rows, 0, COL(device)));
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        put_text(stream, before_member(1), texts[i], table_text(rows, 0, texts[i]));
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        put_number(stream, before_member(1), numbers[i], table_number(rows, 0, numbers[i]), 0);
    fputs("\n  }", stream);
}

static void put_sections(FILE *stream, const struct headlines *headlines)
{
    const struct page *page = headlines->page;
    fputs(",\n  \"sections\": {", stream);
    for (size_t i = 1; i < page->count; i++)
        if (!page->section[i].is_absent)
            put_text(stream, before_member(i - 1), page->section[i].name,
                     headlines->is_doubtful[i]       ? "disturbed"
                     : page->section[i].has_rows     ? "measured"
                     : page->section[i].result.parts ? "skipped"
                                                     : "unfinished");
    fputs("\n  }", stream);
}

/* The interval is rounded outwards, so that it never reads as narrower than it is. */
static void put_figure(FILE *stream, const struct page *page, const struct figure *figure)
{
    static const char *const intervals[] = {[INTERVAL_CI95] = "ci95",
                                            [INTERVAL_RESOLUTION] = "resolution",
                                            [INTERVAL_RANGE] = "range",
                                            [INTERVAL_EXACT] = "exact"};
    const struct quantity_info *unit = &quantity_infos[figure->quantity];
    struct reading reading = reading_shown(figure->reading);
    double scale = pow(10, unit->decimals);
    put_number(stream, "{", "value", round(reading.value * scale) / scale, unit->decimals);
    put_text(stream, ", ", "unit", unit->unit);
    put_number(stream, ", ", "low", floor(reading.low * scale + 1e-6) / scale, unit->decimals);
    put_number(stream, ", ", "high", ceil(reading.high * scale - 1e-6) / scale, unit->decimals);
    put_text(stream, ", ", "interval", intervals[reading.interval]);
    put_text(stream, ", ", "status", trust_names[reading.trust]);
    put_text(stream, ", ", "section", page->section[figure->experiment + 1].name);
    put_text(stream, ", ", "meaning", figure->meaning);
    fputc('}', stream);
}

static void put_answer(FILE *stream, const struct answer *answer)
{
    fprintf(stream,
            "\"%s\": ", figure_key(phrase_of("%s_%s", answer->topic, answer->id).text).text);
    put_text(stream, "{", "question", answer->question);
    put_text(stream, ", ", "verdict", answer->verdict);
    put_text(stream, ", ", "standing", answer->standing);
    put_text(stream, ", ", "status", trust_names[answer->trust]);
    fputc('}', stream);
}

static void put_words(FILE *stream, const char *key, const struct result *words,
                      enum part_type type)
{
    size_t count = 0;
    fprintf(stream, ",\n  \"%s\": [", key);
    for (const struct result_part *part = words->parts; part; part = part->next)
        if (part->type == type) {
            fputs(before_member(count++), stream);
            write_json_string(stream, part->text);
        }
    fputs("\n  ]", stream);
}

void headlines_write_json(FILE *stream, const struct headlines *headlines)
{
    fputs(headlines_json_start, stream);
    put_text(stream, "\n  ", COL(run_id), headlines->page->run_id);
    put_text(stream, ",\n  ", COL(version), table_text(headlines->device_rows, 0, COL(version)));
    put_text(stream, ",\n  ", COL(time), table_text(headlines->device_rows, 0, COL(time)));
    put_device(stream, headlines->device_rows);
    put_sections(stream, headlines);
    fputs(",\n  \"figures\": {", stream);
    for (size_t i = 0, written = 0; i < headlines->figures.count; i++) {
        const struct figure *figure = &headlines->figures.list[i];
        if (!figure->key || figure->text)
            continue;
        fprintf(stream, "%s\"%s\": ", before_member(written++), figure->key);
        put_figure(stream, headlines->page, figure);
    }
    fputs("\n  },\n  \"answers\": {", stream);
    for (size_t i = 0; i < headlines->answer_count; i++) {
        fputs(before_member(i), stream);
        put_answer(stream, &headlines->answers[i]);
    }
    fputs("\n  }", stream);
    const struct figure *mask = figures_find(&headlines->figures, "home_address_mask");
    put_text(stream, ",\n  ", "home_address_mask", mask ? mask->text : NULL);
    put_words(stream, "findings", &headlines->words, PART_PARAGRAPH);
    put_words(stream, "warnings", &headlines->words, PART_WARNING);
    fputs("\n}\n", stream);
}
