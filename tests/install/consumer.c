/* A user's program, valid as C99 and as C++11. */
#include <stdio.h>
#include <tarry/tarry.h>

/* The library has a function of this name inside it. */
int shape_size(void) { return 6; }

int main(void) {
    const float values[] = {0, 1, 2, 3, 4, 5};
    const size_t rows = 2;
    const unsigned char columns = 3;
    long long one = 1;
    short axis = 0;

    tarry_scope scope = tarry_scope_open();
    tarry_array *x = tarry_from_host(values, TARRY_FLOAT32, TARRY_DIMS(rows, columns));
    /* NOLINTNEXTLINE(bugprone-macro-repeated-side-effects): the next call shows that it happens once. */
    tarry_array *turned = tarry_permute_dims(x, TARRY_DIMS(one, axis++));
    tarry_array *flat = tarry_reshape(turned, TARRY_DIMS(shape_size(), (uint64_t)axis, 1U));
    tarry_status status = tarry_print(tarry_scale(tarry_squeeze(flat, TARRY_DIMS(1, -1)), 0.5));
    if (status != TARRY_OK)
        fprintf(stderr, "%s\n", tarry_last_error());
    tarry_scope_close(scope);
    return status;
}
