/* Reading NumPy's notation for basic indexing, such as "1:-1, ::2, 0", into subscripts. */
#include <string.h>
#include <tarry/view.h>

#include "array/view_rules.h"
#include "base/error.h"

/* An index for each axis, as many new axes, and an ellipsis. */
enum { MOST_SUBSCRIPTS = 2 * TARRY_MAX_RANK + 1 };

/* These move `*at` past what they take, and the spaces after it. If the text has something else, they leave
 * it. */

static void skip_spaces(const char **at) {
    while (**at == ' ' || (**at >= '\t' && **at <= '\r'))
        ++*at;
}

static bool take_word(const char **at, const char *word) {
    const char *next = *at;
    while (*word)
        if (*next++ != *word++)
            return false;
    *at = next;
    skip_spaces(at);
    return true;
}

/* One that is too large becomes the largest, which is past the end of any axis. */
static bool take_integer(const char **at, int64_t *value) {
    const char *next = *at;
    bool negative = take_word(&next, "-");
    if (!negative)
        take_word(&next, "+");
    if (*next < '0' || *next > '9')
        return false;
    int64_t size = 0;
    for (; *next >= '0' && *next <= '9'; next++)
        if (__builtin_mul_overflow(size, 10, &size) || __builtin_add_overflow(size, *next - '0', &size))
            size = INT64_MAX;
    *value = negative ? -size : size;
    *at = next;
    skip_spaces(at);
    return true;
}

static bool take_none(const char **at) { return take_word(at, "None") || take_word(at, "newaxis"); }

/* A part of a slice, which may be left out. Returns whether it has a value. */
static bool take_bound(const char **at, int64_t *value) {
    return take_integer(at, value) || (take_none(at), false);
}

static bool put(int64_t *subscript, int64_t start, int64_t stop, int64_t step) {
    memcpy(subscript, (int64_t[]){start, stop, step}, 3 * sizeof *subscript);
    return true;
}

static bool take_subscript(const char **at, int64_t *subscript) {
    if (take_word(at, "..."))
        return put(subscript, TARRY_ELLIPSIS);
    const char *first = *at;
    int64_t start = 0, stop = 0, step = 1;
    bool has_start = take_bound(at, &start);
    if (!take_word(at, ":"))
        return has_start ? put(subscript, TARRY_AT(start)) : *at != first && put(subscript, TARRY_NEW_AXIS);
    bool has_stop = take_bound(at, &stop);
    if (take_word(at, ":"))
        take_bound(at, &step);
    if (step == 0) /* whatever its bounds, it must not pass for another kind of subscript */
        return put(subscript, 0, 0, 0);
    return put(subscript,
               has_start  ? start
               : step > 0 ? TARRY_BEGIN
                          : TARRY_END,
               has_stop   ? stop
               : step > 0 ? TARRY_END
                          : TARRY_BEGIN,
               step);
}

static tarry_status refuse(const char *notation, const char *at, const char *expected) {
    bool is_name = (*at >= 'a' && *at <= 'z') || (*at >= 'A' && *at <= 'Z');
    return fail(TARRY_ERROR_ARGUMENT, "expected %s at character %td of the index \"%.200s\"%s", expected,
                at - notation + 1, notation,
                is_name ? "; text cannot name a variable, so pass numbers, as to tarry_slice" : "");
}

tarry_status view_notation(view *v, int rank, const int64_t *shape, const char *notation) {
    if (!notation)
        return fail(TARRY_ERROR_ARGUMENT, "the index is NULL");
    int64_t numbers[3 * MOST_SUBSCRIPTS];
    int count = 0;
    const char *at = notation;
    for (skip_spaces(&at); *at; count += 3) {
        if (count == 3 * MOST_SUBSCRIPTS)
            return fail(TARRY_ERROR_INDEX, "the index has more than %d subscripts", MOST_SUBSCRIPTS);
        if (!take_subscript(&at, numbers + count))
            return refuse(notation, at, "an integer, a slice, None or ...");
        if (*at && !take_word(&at, ","))
            return refuse(notation, at, "a comma");
    }
    return view_slice(v, rank, shape, count, numbers);
}
