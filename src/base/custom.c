/* The end of a custom operation. */
#include "base/custom.h"

#include <stdlib.h>

void custom_release(tarry_custom *c) {
    if (--c->references)
        return;
    free(c->source);
    free(c);
}
