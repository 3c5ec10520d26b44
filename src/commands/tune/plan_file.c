#include "plan_file.h"

#include "base/alloc.h"
#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "experiments/profile/kernel_name.h"
#include "results/json_read.h"
#include "results/json_write.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PLAN_KEYS = 14, BUFFER_KEYS = 6, MOST_WORDS = 4096 };
#define MOST_FILE_BYTES (64 * MIB)
#define MOST_WHOLE 0x1p53
#define REMEDY "; make the plan anew with l2chase tune --save"

static void write_buffers(FILE *stream, const struct saved_plan *plan, const char *key,
                          const struct plan_buffer *buffers, uint32_t count)
{
    fprintf(stream, ",\n  \"%s\": [", key);
    for (const struct plan_buffer *buffer = buffers; buffer < buffers + count; buffer++) {
        const char *symbol = plan->symbols + buffer->symbol;
        fprintf(stream, "%s\n    {\"launch\": %u, \"kernel\": ", buffer == buffers ? "" : ",",
                buffer->launch + 1);
        write_json_string(stream, kernel_name_brief(symbol).text);
        fprintf(stream,
                ", \"blocks\": %" PRIu64 ", \"word\": %d, \"bytes\": %" PRIu64 ", \"symbol\": ",
                buffer->blocks, buffer->word, buffer->bytes);
        write_json_string(stream, symbol);
        fputc('}', stream);
    }
    fputs(count ? "\n  ]" : "]", stream);
}

static struct phrase figure_or_null(double value)
{
    return isfinite(value) ? phrase_of("%.2f", value) : phrase_of("null");
}

bool plan_file_write(FILE *stream, const void *saved)
{
    const struct saved_plan *plan = saved;
    fprintf(stream, "{\n  \"l2chase_plan\": %d,\n  \"device\": ", PLAN_FORMAT);
    write_json_string(stream, plan->device);
    fprintf(stream,
            ",\n  \"l2_bytes\": %" PRIu64 ",\n  \"launches\": %u,\n"
            "  \"kernels_hash\": %u,\n  \"grids_hash\": %u,\n  \"step_us\": %s,\n"
            "  \"change_pct\": %s,\n  \"clear\": %s,\n  \"set_aside_bytes\": %" PRIu64 ",\n"
            "  \"pinned_bytes\": %" PRIu64 ",\n  \"spread\": %s,\n  \"unstreamed_bytes\": %" PRIu64,
            plan->l2_bytes, plan->launch_count, plan->kernels_hash, plan->grids_hash,
            figure_or_null(plan->step_us).text, figure_or_null(plan->change_pct).text,
            plan->clears_graphs ? "true" : "false", plan->set_aside_bytes, plan->pinned_bytes,
            plan->is_spread ? "true" : "false", plan->unstreamed_bytes);
    write_buffers(stream, plan, "pins", plan->pins, plan->pin_count);
    write_buffers(stream, plan, "streams", plan->streams, plan->stream_count);
    fputs("\n}\n", stream);
    return true;
}

/* The first fault is recorded as the error, and reading goes on with harmless values. */
struct plan_reader {
    struct saved_plan *plan;
    const char *name, *text;
    const char *object; /* the one being read */
};

static void refuse(const struct plan_reader *reader, const char *at, const char *cause)
{
    size_t line = 1;
    for (const char *letter = reader->text; letter < at; letter++)
        line += *letter == '\n';
    error_record(STATUS_FAILED, "%s, line %zu: %s" REMEDY, reader->name, line, cause);
}

static void refuse_key(const struct plan_reader *reader, const char *key, const char *wanted)
{
    const char *value = json_member(reader->object, key);
    refuse(reader, value ? value : reader->object,
           value ? phrase_of("\"%s\" must be %s", key, wanted).text
                 : phrase_of("\"%s\" is missing", key).text);
}

static int64_t read_whole(const struct plan_reader *reader, const char *key, double least,
                          double most)
{
    double value = json_number(json_member(reader->object, key));
    if (value >= least && value <= most && value == floor(value))
        return (int64_t)value;
    refuse_key(reader, key,
               least == most ? phrase_of("%.0f here", least).text
                             : phrase_of("a whole number from %.0f to %.0f", least, most).text);
    return (int64_t)least;
}

static double read_figure(const struct plan_reader *reader, const char *key, double least)
{
    const char *value = json_member(reader->object, key);
    double figure = json_number(value);
    if (!(value && *value == 'n') && !(figure >= least && figure <= MOST_WHOLE))
        refuse_key(reader, key, phrase_of("null or a number from %.0f up", least).text);
    return figure;
}

static bool read_truth(const struct plan_reader *reader, const char *key)
{
    const char *value = json_member(reader->object, key);
    if (!value || !strchr("tf", *value))
        refuse_key(reader, key, "true or false");
    return value && *value == 't';
}

static void read_name(const struct plan_reader *reader, const char *key, char *name, size_t size)
{
    if (!json_ascii(json_member(reader->object, key), name, size) || !*name)
        refuse_key(reader, key, phrase_of("a text of 1 to %zu ASCII letters", size - 1).text);
}

/* With every wanted key there, a further one is unknown or a repeat. */
static void check_keys(const struct plan_reader *reader, size_t wanted)
{
    size_t count = 0;
    for (const char *key = json_first(reader->object); key; key = json_next(json_next(key)))
        count++;
    if (count != wanted)
        refuse(reader, reader->object, "this object has an unknown key, or one key twice");
}

static struct plan_buffer read_buffer(const struct plan_reader *reader, bool is_stream)
{
    static char symbol[PLAN_SYMBOL_BYTES];
    uint32_t launches = reader->plan->launch_count;
    struct plan_buffer buffer = {0};
    buffer.launch =
        (uint32_t)read_whole(reader, "launch", 1, launches ? launches : PICTURE_MOST_LAUNCHES) - 1;
    buffer.blocks = (uint64_t)read_whole(reader, "blocks", 0, MOST_WHOLE);
    buffer.word = (int32_t)read_whole(reader, "word", is_stream ? 0 : -1, MOST_WORDS - 1);
    buffer.bytes = (uint64_t)read_whole(reader, "bytes", 1, MOST_WHOLE);
    read_name(reader, "symbol", symbol, sizeof symbol);
    if (error_none() && !plan_add_symbol(reader->plan, symbol, &buffer.symbol))
        refuse(reader, reader->object, "the symbols are too long");
    if (!json_member(reader->object, "kernel")) /* it is only for people */
        refuse_key(reader, "kernel", "");
    check_keys(reader, BUFFER_KEYS);
    return buffer;
}

static uint32_t read_buffers(const struct plan_reader *reader, const char *key,
                             struct plan_buffer *buffers, uint32_t most)
{
    const char *list = json_member(reader->object, key);
    bool is_stream = buffers == reader->plan->streams, is_list = list && *list == '[';
    struct plan_reader inner = *reader;
    uint32_t count = 0;
    for (inner.object = is_list ? json_first(list) : NULL;
         inner.object && *inner.object == '{' && count < most && error_none();
         inner.object = json_next(inner.object), count++) {
        buffers[count] = read_buffer(&inner, is_stream);
        for (uint32_t i = 0; is_stream && i < count; i++)
            if (buffers[i].launch == buffers[count].launch)
                refuse(reader, inner.object, "a launch can stream only one buffer");
    }
    if (!is_list || inner.object)
        refuse_key(reader, key, phrase_of("a list of at most %u objects", most).text);
    return count;
}

static double bytes_of(const struct plan_buffer *buffers, uint32_t count)
{
    double bytes = 0;
    for (uint32_t i = 0; i < count; i++)
        bytes += (double)buffers[i].bytes;
    return fmin(bytes, MOST_WHOLE);
}

static void read_plan(const struct plan_reader *reader)
{
    struct saved_plan *plan = reader->plan;
    read_name(reader, "device", plan->device, sizeof plan->device);
    plan->l2_bytes = (uint64_t)read_whole(reader, "l2_bytes", 1, MOST_WHOLE);
    plan->launch_count = (uint32_t)read_whole(reader, "launches", 0, PICTURE_MOST_LAUNCHES);
    plan->kernels_hash = (uint32_t)read_whole(reader, "kernels_hash", 0, UINT32_MAX);
    plan->grids_hash = (uint32_t)read_whole(reader, "grids_hash", 0, UINT32_MAX);
    plan->step_us = read_figure(reader, "step_us", 0);
    plan->change_pct = read_figure(reader, "change_pct", -100);
    plan->clears_graphs = read_truth(reader, "clear");
    plan->is_spread = read_truth(reader, "spread");
    plan->pin_count = read_buffers(reader, "pins", plan->pins, TUNE_MAX_BUFFERS);
    plan->stream_count = read_buffers(reader, "streams", plan->streams, TUNE_MAX_STREAMS);
    if (plan->stream_count > 0 && plan->launch_count == 0)
        refuse_key(reader, "launches", "above 0 in a plan that streams");
    double pins = plan->pin_count > 0;
    plan->pinned_bytes =
        (uint64_t)read_whole(reader, "pinned_bytes", pins, bytes_of(plan->pins, plan->pin_count));
    plan->set_aside_bytes =
        (uint64_t)read_whole(reader, "set_aside_bytes", pins, pins * (double)plan->l2_bytes);
    bool has_starts = json_member(reader->object, "unstreamed_bytes");
    if (has_starts)
        plan->unstreamed_bytes =
            (uint64_t)read_whole(reader, "unstreamed_bytes", 0,
                                 (1 - pins) * bytes_of(plan->streams, plan->stream_count));
    check_keys(reader, PLAN_KEYS + has_starts);
}

bool plan_file_parse(struct saved_plan *plan, const char *text, size_t bytes, const char *name)
{
    const char *end = text + bytes, *fault = NULL;
    if (strncmp(text, "\xff\xfe", 2) == 0 || strncmp(text, "\xfe\xff", 2) == 0)
        return failure(STATUS_FAILED, "%s is in UTF-16; save it as UTF-8", name);
    text += strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    const struct plan_reader reader = {plan, name, text, json_check(text, end, &fault)};
    memset(plan, 0, sizeof *plan);
    if (!reader.object && text[strspn(text, JSON_SPACE)] == '{') {
        refuse(&reader, fault, fault == end ? "the plan is cut short" : "this is not valid JSON");
        return false;
    }
    if (!json_member(reader.object, "l2chase_plan"))
        return failure(STATUS_FAILED, "%s is %s; name a file that l2chase tune --save has written",
                       name, text == end ? "empty" : "not a plan");
    int64_t format = read_whole(&reader, "l2chase_plan", 1, INT32_MAX);
    if (format > PLAN_FORMAT)
        return failure(STATUS_FAILED,
                       "%s is a plan of format %" PRId64 ", and this l2chase reads only up to %d; "
                       "upgrade it, or make the plan anew with l2chase tune --save",
                       name, format, PLAN_FORMAT);
    read_plan(&reader);
    return error_none();
}

bool plan_file_read(struct saved_plan *plan, const char *path)
{
    char *text = alloc_array(MOST_FILE_BYTES + 1, 1);
    FILE *file = text ? fopen(path, "re") : NULL;
    size_t bytes = file ? fread(text, 1, MOST_FILE_BYTES, file) : 0;
    bool ok = file && !ferror(file) ? plan_file_parse(plan, text, bytes, path)
                                    : failure(STATUS_FAILED, "cannot read %s: %s; check the path",
                                              path, strerror(errno));
    if (file)
        fclose(file);
    free(text);
    return ok;
}
