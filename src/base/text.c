#include "text.h"

#include <stdint.h>
#include <string.h>
#include <strings.h>

void text_append_list(char *text, size_t size, const char *format, va_list values)
{
    size_t used = strlen(text);
    vsnprintf(text + used, size - used, format, values);
}

void text_append(char *text, size_t size, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    text_append_list(text, size, format, values);
    va_end(values);
}

struct phrase phrase_of(const char *format, ...)
{
    struct phrase phrase;
    va_list values;
    va_start(values, format);
    vsnprintf(phrase.text, sizeof phrase.text, format, values);
    va_end(values);
    return phrase;
}

size_t text_printable_bytes(const char *text)
{
    static const uint32_t least[] = {0, 0, 0xa0, 0x800, 0x10000}; /* below 0xa0 are controls */
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return bytes[0] >= ' ' && bytes[0] <= '~';
    size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    uint32_t code = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    /* XML refuses U+FFFE and U+FFFF, and HTML every noncharacter. */
    bool noncharacter = (code & 0xfffe) == 0xfffe || (code >= 0xfdd0 && code <= 0xfdef);
    return code < least[length] || code > 0x10ffff || surrogate || noncharacter ? 0 : length;
}

size_t text_width(const char *text, size_t length)
{
    size_t width = 0;
    for (size_t at = 0; at < length; width++) {
        size_t bytes = text_printable_bytes(text + at);
        at += bytes ? bytes : 1;
    }
    return width;
}

void text_put(FILE *stream, const char *text, size_t length)
{
    for (size_t at = 0; at < length; at++) {
        size_t start = at;
        for (size_t bytes; at < length && (bytes = text_printable_bytes(text + at));)
            at += bytes;
        fwrite(text + start, 1, at - start, stream);
        if (at < length)
            fputc('?', stream);
    }
}

void text_wrap(FILE *stream, const char *text, size_t column, size_t width)
{
    size_t reached = column;
    for (text += strspn(text, " "); *text; text += strspn(text, " ")) {
        size_t length = strcspn(text, " \n");
        size_t word = text_width(text, length);
        if (*text == '\n' || (reached > column && reached + 1 + word > width)) {
            text += *text == '\n';
            fprintf(stream, "\n%*s", (int)column, "");
            reached = column;
            continue;
        }
        if (reached > column) {
            fputc(' ', stream);
            reached++;
        }
        text_put(stream, text, length);
        text += length;
        reached += word;
    }
    fputc('\n', stream);
}

bool text_has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}
