/* The nodes of decompositions, and checking their outcomes. */
#include "array/decompose.h"

#include <inttypes.h>
#include <string.h>

#include "graph/call.h"
#include "graph/rearrange.h"
#include "library/nvidia.h"
#include "transfer/transfer.h"

/* ---- The frame ---- */

linalg_frame linalg_begin(const char *function) {
    error_hold(function);
    return (linalg_frame){tarry_scope_open()};
}

tarry_status linalg_results(linalg_frame frame, bool has_failed, int count, tarry_array *const *results,
                            tarry_array **const *places) {
    for (int i = 0; i < count; i++)
        has_failed |= places[i] && !results[i];
    has_failed |= !frame.scope;
    for (int i = 0; !has_failed && i < count; i++)
        if (places[i])
            *places[i] = tarry_keep(results[i]);
    if (frame.scope)
        tarry_scope_close(frame.scope);
    call_begin(__func__, 0, NULL);
    for (int i = 0; !has_failed && i < count; i++)
        if (places[i])
            scope_adopt(results[i]);
    error_unhold();
    return call_status(has_failed ? error_status() : TARRY_OK);
}

tarry_array *linalg_result(linalg_frame frame, tarry_array *result) {
    tarry_array *kept = NULL;
    linalg_results(frame, false, 1, &result, (tarry_array * *[]){&kept});
    return kept;
}

/* ---- Arguments ---- */

tarry_status linalg_check_matrices(const tarry_array *a, bool square) {
    if (handle_check(a, "an array"))
        return error_status();
    if (a->rank < 2)
        return fail(TARRY_ERROR_SHAPE, "shape %s is not that of a matrix, or of a batch of them",
                    shape_text(a->rank, a->shape).text);
    if (square && linalg_rows_of(a) != linalg_columns_of(a))
        return fail(TARRY_ERROR_SHAPE, "the matrices of shape %s are not square",
                    shape_text(a->rank, a->shape).text);
    return TARRY_OK;
}

tarry_status linalg_check_flags(tarry_linalg_flags flags, tarry_linalg_flags allowed) {
    return flags & ~allowed ? fail(TARRY_ERROR_ARGUMENT, "flags %d include one that does not apply", flags)
                            : TARRY_OK;
}

const tarry_array *linalg_columns(const tarry_array *a, const tarry_array *b) {
    if (handle_check(b, "an array"))
        return NULL;
    if (!b->rank || b->shape[max64(b->rank - 2, 0)] != linalg_rows_of(a))
        return fail_null(TARRY_ERROR_SHAPE,
                         "matrices of shape %s need a vector of %" PRId64 " elements, or matrices of as many "
                         "rows, and not shape %s",
                         shape_text(a->rank, a->shape).text, linalg_rows_of(a),
                         shape_text(b->rank, b->shape).text);
    return b->rank == 1 ? tarry_expand_dims(b, 1) : b;
}

tarry_dtype linalg_dtype(tarry_dtype dtype) {
    return !dtype_is_inexact(dtype) ? TARRY_FLOAT64 : dtype_widened(dtype);
}

tarry_array *linalg_transposed(const tarry_array *a) {
    return CALL_BEGIN(a) ? call_result(node_move_axis(handle_operand(a), a->rank - 1, a->rank - 2)) : NULL;
}

static node *identity(tarry_device *device, tarry_dtype dtype, int rank, const int64_t *shape) {
    int64_t strides[TARRY_MAX_RANK] = {0};
    if (shape_check(rank, shape, TARRY_INT64))
        return NULL;
    if (!shape_size(rank, shape))
        return node_constant(device, dtype, &(scalar){0}, rank, shape);
    strides[rank - 2] = 1;
    strides[rank - 1] = -1;
    node *diagonal = node_index(device, rank, shape, 0, strides);
    return node_cast(APPLY(EQUAL, diagonal, node_integer_like(diagonal, 0)), dtype);
}

tarry_array *linalg_identity_like(const tarry_array *a) {
    return CALL_BEGIN(a) ? call_result(identity(a->device, a->dtype, a->rank, a->shape)) : NULL;
}

/* ---- Outcomes ---- */

/* What a message needs to name the matrix that failed: the first operand's batch axes, before any
 * broadcasting. */
typedef struct culprit {
    linalg_operation operation;
    int rank;
    int64_t shape[TARRY_MAX_RANK];
} culprit;

static tarry_status check_outcomes(node *outcomes, const void *context) {
    const culprit *c = context;
    int64_t worst = 0, number = 0, index[TARRY_MAX_RANK] = {0};
    if (outcomes->size == 1 ? transfer_element(outcomes, TARRY_INT64, &worst)
                            : transfer_reduced(REDUCER_GREATEST, node_hold(outcomes), TARRY_INT64, &worst))
        return error_status();
    if (worst == LINALG_DONE)
        return TARRY_OK;
    if (outcomes->size > 1 &&
        transfer_reduced(REDUCER_WHERE_GREATEST, node_hold(outcomes), TARRY_INT64, &number))
        return error_status();
    for (int back = 1; back <= min64(c->rank, outcomes->rank); back++) {
        int64_t extent = outcomes->shape[outcomes->rank - back];
        index[c->rank - back] = number % extent % c->shape[c->rank - back];
        number /= extent;
    }
    const char *fault = c->operation == LINALG_CHOLESKY ? "is not positive definite"
                        : c->operation < LINALG_EIGH    ? "is singular"
                        : worst == LINALG_NOT_FINITE    ? "holds a NaN or an infinity"
                                                        : "made the iteration fail to converge";
    return c->rank ? fail(TARRY_ERROR_LINALG, "the matrix at index %s of the batch %s",
                          shape_text(c->rank, index).text, fault)
                   : fail(TARRY_ERROR_LINALG, "the matrix %s", fault);
}

static node *nan_where_failed(node *result, node *outcomes) {
    node *failed = node_extend(node_cast(node_hold(outcomes), TARRY_BOOL), result->rank - outcomes->rank);
    return APPLY(WHERE, failed, node_scalar(result->device, result->dtype, TARRY_FLOAT64, &(double){NAN}),
                 result);
}

/* ---- The nodes ---- */

typedef struct decomposition {
    linalg_operation operation;
    linalg_vectors vectors;
    tarry_dtype dtype;
    int batch_rank, operand_count;
    int64_t shape[TARRY_MAX_RANK]; /* the batch's, and room for a matrix */
    int64_t m, n, k;
    node *operands[2], *results[LIBRARY_MAX_RESULTS]; /* held */
    bool has_failed;
} decomposition;

/* The libraries count elements, and those of their workspaces too, in 32 bits. */
static tarry_status check_size(const decomposition *d, int64_t rows, int64_t columns) {
    enum { LARGEST_EIGH = 32000, LARGEST_SVD = 20000 };
    int64_t largest = !d->vectors                   ? INT32_MAX
                      : d->operation == LINALG_EIGH ? LARGEST_EIGH
                      : d->operation == LINALG_SVD  ? LARGEST_SVD
                                                    : INT32_MAX;
    if (rows && columns > INT32_MAX / rows)
        return fail(TARRY_ERROR_SHAPE,
                    "a matrix of %" PRId64 " by %" PRId64 " has more than 2^31 - 1 elements", rows, columns);
    if (min64(d->m, d->n) > largest)
        return fail(TARRY_ERROR_SHAPE,
                    "a matrix of %" PRId64 " by %" PRId64 " has more than %" PRId64
                    " vectors, which is the most",
                    d->m, d->n, largest);
    return TARRY_OK;
}

/* A result has the first `axes` of the two extents for each matrix. That of an empty matrix is empty too,
 * unless it is a full set of vectors. */
static void add_result(decomposition *d, int which, tarry_dtype dtype, int axes, int64_t rows,
                       int64_t columns) {
    int rank = d->batch_rank + axes;
    d->shape[d->batch_rank] = rows;
    d->shape[d->batch_rank + 1] = columns;
    if (d->has_failed || (d->has_failed = check_size(d, rows, columns)))
        return;
    if (axes == 2 && !d->operands[0]->size) {
        d->results[which] = identity(d->operands[0]->device, dtype, rank, d->shape);
    } else {
        node *operands[] = {node_hold(d->operands[0]), node_hold(d->operands[1])};
        d->results[which] = node_call((call_identity){LIBRARY_SOLVE + d->operation, which, d->vectors}, dtype,
                                      rank, d->shape, d->operand_count, operands);
    }
    d->has_failed = !d->results[which];
}

static void add_results(decomposition *d) {
    int64_t least = min64(d->m, d->n);
    bool is_full = d->vectors == LINALG_FULL;
    if (d->vectors)
        add_result(d, LINALG_FIRST, d->dtype, 2, d->m, is_full ? d->m : least);
    switch (d->operation) {
    case LINALG_SOLVE: add_result(d, LINALG_FIRST, d->dtype, 2, d->n, d->k); break;
    case LINALG_INVERSE:
    case LINALG_CHOLESKY: add_result(d, LINALG_FIRST, d->dtype, 2, d->n, d->n); break;
    case LINALG_PIVOTS: add_result(d, LINALG_VALUES, d->dtype, 1, d->n, 1); return;
    case LINALG_QR: add_result(d, LINALG_SECOND, d->dtype, 2, is_full ? d->m : least, d->n); return;
    case LINALG_EIGH: add_result(d, LINALG_VALUES, dtype_part(d->dtype), 1, d->n, 1); break;
    case LINALG_EIG:
        add_result(d, LINALG_VALUES, d->dtype, 2, dtype_is_complex(d->dtype) ? 1 : 2, d->n);
        break;
    case LINALG_SVD:
        add_result(d, LINALG_VALUES, dtype_part(d->dtype), 1, least, 1);
        if (d->vectors)
            add_result(d, LINALG_SECOND, d->dtype, 2, is_full ? d->n : least, d->n);
    }
    if (d->operands[0]->size && d->operands[d->operand_count - 1]->size)
        add_result(d, LINALG_OUTCOMES, TARRY_INT8, 0, 1, 1);
}

static tarry_status add_operands(decomposition *d, const tarry_array *const *arrays) {
    tarry_device *device = arrays[0]->device;
    if (device->gpu && !nvidia_drives(device->gpu))
        return fail(
            TARRY_ERROR_DEVICE,
            "%s has no decompositions, which need an NVIDIA GPU or the CPU; move the array to the CPU first",
            device->name);
    if ((d->dtype = handle_promote(d->operand_count, arrays)) == DTYPE_NONE || check_size(d, d->m, d->n))
        return error_status();
    d->dtype = linalg_dtype(d->dtype);
    for (int i = 0; i < d->operand_count; i++)
        if (shape_broadcast(&d->batch_rank, d->shape, arrays[i]->rank - 2, arrays[i]->shape))
            return error_status();
    for (int i = 0; i < d->operand_count; i++) {
        d->shape[d->batch_rank] = d->m;
        d->shape[d->batch_rank + 1] = linalg_columns_of(arrays[i]);
        if (shape_check(d->batch_rank + 2, d->shape, d->dtype) ||
            !(d->operands[i] = node_broadcast(handle_operand_as(arrays[i], d->dtype, device),
                                              d->batch_rank + 2, d->shape)))
            return error_status();
    }
    return TARRY_OK;
}

static tarry_status heed_outcomes(decomposition *d, const tarry_array *a, tarry_linalg_flags flags) {
    node *outcomes = d->results[LINALG_OUTCOMES];
    if (!outcomes)
        return TARRY_OK;
    if (!(flags & TARRY_LINALG_UNCHECKED)) {
        culprit c = {.operation = d->operation, .rank = a->rank - 2};
        memcpy(c.shape, a->shape, c.rank * sizeof(int64_t));
        return recording_check(outcomes, check_outcomes, &c, sizeof c);
    }
    for (int i = 0; i < LINALG_OUTCOMES; i++)
        if (d->results[i] && !(d->results[i] = nan_where_failed(d->results[i], outcomes)))
            return error_status();
    return TARRY_OK;
}

tarry_status linalg_decompose(linalg_operation operation, linalg_vectors vectors, const tarry_array *a,
                              const tarry_array *b, tarry_linalg_flags flags, tarry_array **results) {
    const tarry_array *arrays[] = {a, b};
    decomposition d = {
        .operation = operation, .vectors = vectors, .operand_count = 1 + (operation == LINALG_SOLVE)};
    if (!call_begin(__func__, d.operand_count, arrays))
        return error_status();
    d.m = linalg_rows_of(a);
    d.n = linalg_columns_of(a);
    d.k = linalg_columns_of(arrays[d.operand_count - 1]);
    if (!(d.has_failed = add_operands(&d, arrays)))
        add_results(&d);
    node_finish(NULL, 2, d.operands);
    d.has_failed = d.has_failed || heed_outcomes(&d, a, flags);
    for (int i = 0; i < LINALG_OUTCOMES; i++) {
        if (d.results[i] && !d.has_failed && (results[i] = handle_new(node_hold(d.results[i]))))
            scope_adopt(results[i]);
        else
            d.has_failed |= d.results[i] != NULL;
    }
    node_finish(NULL, LIBRARY_MAX_RESULTS, d.results);
    return call_status(d.has_failed ? error_status() : TARRY_OK);
}
