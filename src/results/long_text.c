#include "long_text.h"

#include <stdlib.h>

static bool fail_for_memory(void)
{
    return failure(STATUS_FAILED, "out of host memory for the summary; free some");
}

bool long_text_open(struct long_text *draft)
{
    draft->stream = open_memstream(&draft->text, &draft->length);
    return draft->stream || fail_for_memory();
}

void long_text_close(struct long_text *draft, struct result *result,
                     void (*add)(struct result *result, const char *format, ...))
{
    if (fclose(draft->stream) != 0 || !draft->text)
        fail_for_memory();
    else if (draft->length > 0)
        add(result, "%s", draft->text);
    free(draft->text);
}
