#include "names.h"

#include "results/columns.h"

#include <ctype.h>
#include <string.h>

void column_name(const char *title, char name[COLUMN_NAME_BYTES])
{
    size_t length = 0;
    unsigned char before = ' ';
    for (; *title && length + 2 < COLUMN_NAME_BYTES; title++) {
        unsigned char c = (unsigned char)*title;
        bool starts_word =
            !isalnum(before) || (isupper(c) && !isupper(before) && title[1] &&
                                 (islower(before) || islower((unsigned char)title[1])));
        if (isalnum(c) && starts_word && length > 0)
            name[length++] = '_';
        if (isalnum(c))
            name[length++] = (char)tolower(c);
        before = c;
    }
    name[length] = '\0';
}

bool column_marks_header(const char *name)
{
    return !strcmp(name, COL(ws_bytes)) || !strcmp(name, COL(latency_cycles)) ||
           !strcmp(name, COL(latency_ns)) || !strcmp(name, COL(run_id)) || !strcmp(name, COL(kind));
}
