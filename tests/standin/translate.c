/* Rewrites a caller's module, and leaves every line under its own number. */
#include "translate.h"

#include <stdio.h>
#include <string.h>

#include "kernel.h"

static void write_definition(FILE *out, const char *definition) {
    int length = (int)strcspn(definition, "=");
    fprintf(out, "#define %.*s %s\n", length, definition, definition[length] ? definition + length + 1 : "1");
}

static void write_source(FILE *out, const char *rest) {
    static const char dynamic[] = "extern __shared__";
    for (const char *found; (found = strstr(rest, dynamic));) {
        const char *declarator = found + strlen(dynamic);
        int length = (int)strcspn(declarator, ";");
        fprintf(out, "%.*sextern%.*s asm(\"" DYNAMIC_SHARED "\")", (int)(found - rest), rest, length,
                declarator);
        rest = declarator + length;
    }
    fprintf(out, "%s\n", rest);
}

char *translate_module(const char *source, int option_count, const char *const *options) {
    char *text = NULL, name[128];
    size_t length;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        return NULL;
    for (int i = 0; i < option_count; i++)
        if (strncmp(options[i], "-D", 2) == 0)
            write_definition(out, options[i] + 2);
    fputs("#line 1 \"" MODULE_NAME "\"\n", out);
    write_source(out, source);
    for (const char *at = source; (at = strstr(at, "__global__")); at++)
        if (sscanf(at, "__global__ void %127[A-Za-z0-9_]", name) == 1)
            fprintf(out, "STANDIN_ENTRY(%s)\n", name);
    fclose(out);
    return text;
}
