/* A result's summary for people. */
#include "terminal.h"

#include "base/text.h"

#include <string.h>

static bool is_shown(const struct result_part *part)
{
    if (part->type == PART_FINDING)
        return part->shown && layout_fitted(&part->table, part->shown).count > 0;
    return part->type != PART_WARNING;
}

bool write_has_summary(const struct result *result)
{
    for (const struct result_part *part = result->parts; part; part = part->next)
        if (is_shown(part))
            return true;
    return false;
}

static void put_lines(FILE *stream, const char *text)
{
    while (*text) {
        size_t length = strcspn(text, "\n");
        text_put(stream, text, length);
        fputc('\n', stream);
        text += length + (text[length] == '\n');
    }
}

static void put_part(FILE *stream, const struct result_part *part, struct text_style style)
{
    bool bold = style.colour && part->type == PART_HEADING;
    fputs(bold ? "\033[1m" : "", stream);
    if (part->type == PART_FINDING)
        write_text_table(stream, &part->table, part->shown, style);
    else if (part->type == PART_VERBATIM)
        put_lines(stream, part->text);
    else
        text_wrap(stream, part->text, 0, style.width);
    fputs(bold ? "\033[0m" : "", stream);
}

/* A heading sits on what it heads, and a run of paragraphs, or of drawn lines, is one block. */
static bool needs_blank_line(enum part_type before, enum part_type type)
{
    if (type == PART_HEADING || before == PART_HEADING)
        return type == PART_HEADING;
    return type != before || type == PART_FINDING;
}

void write_summary(FILE *stream, const struct result *result, struct text_style style)
{
    const struct result_part *before = NULL;
    for (const struct result_part *part = result->parts; part; part = part->next) {
        if (!is_shown(part))
            continue;
        if (before && needs_blank_line(before->type, part->type))
            fputc('\n', stream);
        put_part(stream, part, style);
        before = part;
    }
}
