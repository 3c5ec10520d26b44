#include "long_text.h"

#include <stdlib.h>

static bool fail_for_memory(void)
{
    return failure(EXIT_FAILED, "out of host memory for the summary; free some");
}

bool draft_open(struct draft *draft)
{
    draft->stream = open_memstream(&draft->text, &draft->length);
    return draft->stream || fail_for_memory();
}

void draft_close(struct draft *draft, struct result *result,
                 void (*add)(struct result *result, const char *format, ...))
{
    if (fclose(draft->stream) != 0 || !draft->text)
        fail_for_memory();
    else if (draft->length > 0)
        add(result, "%s", draft->text);
    free(draft->text);
}
