/* Views, which share with their base as NumPy's do. Making one only extends a chain. A call takes the view's
 * value from the base when it needs it, and writes to the base through the chain. */
#include "core.h"

#include <string.h>

const tarry_chain *view_chain(PyObject *x) {
    if (!as_array(x)->chain)
        as_array(x)->chain = tarry_chain_create(as_array(x)->handle);
    return as_array(x)->chain;
}

PyObject *view_make(PyObject *x, tarry_chain *chain) {
    if (!chain)
        return raise_last_error();
    /* Allocating may run the collector, so the base is held first. */
    PyObject *base = Py_NewRef((PyObject *)owner_of(as_array(x))), *view = array_adopt(NULL);
    if (!view) {
        Py_DECREF(base);
        tarry_chain_release(chain);
        return NULL;
    }
    as_array(view)->base = as_array(base);
    as_array(base)->view_count++;
    as_array(view)->chain = chain;
    as_array(view)->read_only = as_array(x)->read_only;
    return view;
}

/* ---- Where NumPy's view would lie ---- */

bool view_find_layout(view_layout *l, const tarry_chain *chain, const int64_t *base_strides) {
    if (!chain)
        return false;
    l->rank = tarry_chain_rank(chain);
    l->shape = tarry_chain_shape(chain);
    return tarry_chain_layout(chain, base_strides, &l->offset, l->strides) > 0;
}

bool view_is_row_major(int rank, const int64_t *shape, const int64_t *strides) {
    int64_t dense = 1;
    bool fits = true;
    for (int axis = rank - 1; axis >= 0; dense *= shape[axis--])
        fits &= shape[axis] == 1 || strides[axis] == dense;
    return fits || !dense;
}

bool view_set_strides(array_object *owner, const int64_t *strides) {
    int rank = tarry_rank(owner->handle);
    if (!strides || view_is_row_major(rank, tarry_shape(owner->handle), strides))
        return true;
    if ((owner->strides = PyMem_Malloc((size_t)rank * sizeof *strides)))
        memcpy(owner->strides, strides, (size_t)rank * sizeof *strides);
    return owner->strides;
}

bool view_find_strides(PyObject *x, int64_t *strides) {
    const array_object *own = as_array(x);
    view_layout l;
    const int64_t *found = !own->base                                             ? own->strides
                           : view_find_layout(&l, own->chain, own->base->strides) ? l.strides
                                                                                  : NULL;
    if (!found || view_is_row_major(array_rank(x), array_shape(x), found))
        return false;
    memcpy(strides, found, (size_t)array_rank(x) * sizeof *strides);
    return true;
}

bool view_is_at(array_object *x, array_object *owner, const tarry_chain *chain) {
    view_layout own, other;
    return owner_of(x) == owner && view_find_layout(&own, x->chain, owner->strides) &&
           view_find_layout(&other, chain, owner->strides) &&
           tarry_chain_dtype(x->chain) == tarry_chain_dtype(chain) && own.rank == other.rank &&
           own.offset == other.offset &&
           !memcmp(own.shape, other.shape, (size_t)own.rank * sizeof(int64_t)) &&
           !memcmp(own.strides, other.strides, (size_t)own.rank * sizeof(int64_t));
}

/* ---- The values that views keep ---- */

void view_keep_value(array_object *x, tarry_array *value) {
    x->handle = value;
    x->prev = NULL;
    x->next = x->base->valued_views;
    if (x->next)
        x->next->prev = x;
    x->base->valued_views = x;
}

static tarry_array *take_value(array_object *x) {
    tarry_array *value = x->handle;
    if (!value)
        return NULL;
    *(x->prev ? &x->prev->next : &x->base->valued_views) = x->next;
    if (x->next)
        x->next->prev = x->prev;
    x->handle = NULL;
    return value;
}

void view_drop_value(array_object *x) { tarry_release(take_value(x)); }

void view_drop_values(array_object *owner) {
    while (owner->valued_views)
        view_drop_value(owner->valued_views);
}

/* ---- Becoming an owner ---- */

bool view_is_only_user(const array_object *x) {
    return x->base && Py_REFCNT((PyObject *)x->base) == 1 && x->base->memory == MEMORY_PRIVATE;
}

/* In `(a * 2).T` nothing else can see the product, so the transpose need not keep it alive or ever store it.
 */
static void leave_base(array_object *x) {
    array_object *base = x->base;
    if (!turns_try_claim(base))
        return;
    tarry_array *value = x->handle ? NULL : tarry_chain_read(base->handle, x->chain);
    if (value)
        view_keep_value(x, value);
    turns_release_one(base);
    /* A finalizer may have run meanwhile, and made another view. */
    view_layout l;
    if (!x->handle || !view_is_only_user(x) || !view_find_layout(&l, x->chain, base->strides) ||
        !view_set_strides(x, l.strides))
        return;
    x->handle = take_value(x);
    tarry_chain_release(x->chain);
    x->chain = NULL;
    x->base = NULL;
    base->view_count--;
    Py_DECREF((PyObject *)base);
}

void view_settle(array_object *x) {
    array_object *owner = owner_of(x);
    if (owner->memory == MEMORY_EXPORTED && turns_try_claim(owner)) {
        if (!tarry_unshare(owner->handle) && tarry_sharing_of(owner->handle) == TARRY_SHARING_NONE)
            owner->memory = MEMORY_PRIVATE;
        turns_release_one(owner);
    }
    if (view_is_only_user(x))
        leave_base(x);
}
