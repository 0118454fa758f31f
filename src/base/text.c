/* Text in memory. */
#include "base/text.h"

#include <stdlib.h>
#include <tarry/read.h>

#include "base/error.h"

tarry_status text_open(text *t) {
    *t = (text){0};
    t->file = open_memstream(&t->data, &t->length);
    return t->file ? TARRY_OK : fail(TARRY_ERROR_MEMORY, "out of host memory for text");
}

char *text_close(text *t) {
    int failed = ferror(t->file);
    failed |= fclose(t->file);
    if (!failed && t->data)
        return t->data;
    free(t->data);
    return fail_null(TARRY_ERROR_MEMORY, "out of host memory for text");
}

void tarry_free_text(char *text) { free(text); }
