/* Decompositions of large matrices by cuSOLVER, one after another in one workspace. */
#include <stdlib.h>

#include "library/cusolver.h"
#include "library/linalg.h"
#include "library/nvidia.h"

static nvidia_library cusolver = {.title = "cuSOLVER",
                                  .variable = "TARRY_CUSOLVER",
                                  .file = "libcusolver",
                                  .lag = 1,
                                  .create = "cusolverDnCreate",
                                  .set_stream = "cusolverDnSetStream",
                                  .out_of_memory = 2};

/* The scratch memory holds the reports, the problem's workspace and cuSOLVER's, each aligned to this. */
enum { ALIGNMENT = 256 };
enum { COPY_KERNEL, ENDING_KERNEL };

typedef struct job {
    const library_call *call;
    const library_run *run;
    linalg_problem problem;
    nvidia_handle *handle;
    int type, part_type, element_bytes;

    /* While it is asking, the calls only give their sizes, and any address on the device stands for these. */
    bool is_asking;
    linalg_reports *reports;
    char *a, *b, *c, *values, *spare, *on_device, *on_host;
    size_t device_bytes, host_bytes;
    int q_elements;
} job;

#define WORKSPACES j->on_device, j->device_bytes, j->on_host, j->host_bytes, &j->reports->info
#define SIZES &j->device_bytes, &j->host_bytes
#define ASK_OR_CALL(name, ...)                                                                       \
    (j->is_asking ? nvidia_call(j->handle, cusolverDnX##name##_bufferSize, NULL, __VA_ARGS__, SIZES) \
                  : nvidia_call(j->handle, cusolverDnX##name, NULL, __VA_ARGS__, WORKSPACES))

static tarry_status solve(job *j, const linalg_problem *p) {
    int64_t *pivots = (int64_t *)j->spare;
    if (j->is_asking)
        return nvidia_call(j->handle, cusolverDnXgetrf_bufferSize, NULL, p->n, p->n, j->type, j->a, p->pitch,
                           j->type, SIZES);
    tarry_status status = nvidia_call(j->handle, cusolverDnXgetrf, NULL, p->n, p->n, j->type, j->a, p->pitch,
                                      pivots, j->type, WORKSPACES);
    return status || !p->k
               ? status
               : nvidia_call(j->handle, cusolverDnXgetrs, NULL, CUSOLVER_UNTRANSPOSED, p->n, p->k, j->type,
                             j->a, p->pitch, pivots, j->type, j->b, p->pitch, &j->reports->later_info);
}

static tarry_status form_q(job *j, const linalg_problem *p) {
#define NAMES(name) \
    { "cusolverDn" name, "cusolverDn" name "_bufferSize" }
    static const char *const names[DTYPE_COUNT][2] = {[TARRY_FLOAT32] = NAMES("Sorgqr"),
                                                      [TARRY_FLOAT64] = NAMES("Dorgqr"),
                                                      [TARRY_COMPLEX64] = NAMES("Cungqr"),
                                                      [TARRY_COMPLEX128] = NAMES("Zungqr")};
    const char *name = names[j->call->operands[0].dtype][j->is_asking];
    int steps = (int)min64(p->m, p->n);
    if (j->is_asking)
        return nvidia_call_named(j->handle, name, cusolver_form_q_size *, p->m, p->k, steps, j->b, p->pitch,
                                 j->spare, &j->q_elements);
    if (gpu_call(j->call->gpu, copy, j->b, j->a, (size_t)steps * p->pitch * j->element_bytes, j->run->stream))
        return error_status();
    return nvidia_call_named(j->handle, name, cusolver_form_q *, p->m, p->k, steps, j->b, p->pitch, j->spare,
                             j->on_device, j->q_elements, &j->reports->later_info);
}

static tarry_status qr(job *j, const linalg_problem *p) {
    tarry_status status = ASK_OR_CALL(geqrf, p->m, p->n, j->type, j->a, p->pitch, j->type, j->spare, j->type);
    return status || !p->k ? status : form_q(j, p);
}

static tarry_status cholesky(job *j, const linalg_problem *p) {
    return ASK_OR_CALL(potrf, CUSOLVER_LOWER, p->n, j->type, j->a, p->pitch, j->type);
}

static tarry_status eigh(job *j, const linalg_problem *p) {
    return ASK_OR_CALL(syevd, p->k ? CUSOLVER_VECTORS : CUSOLVER_NO_VECTORS, CUSOLVER_LOWER, p->n, j->type,
                       j->a, p->pitch, j->part_type, j->values, j->type);
}

static tarry_status eig(job *j, const linalg_problem *p) {
    return ASK_OR_CALL(geev, CUSOLVER_NO_VECTORS, p->k ? CUSOLVER_VECTORS : CUSOLVER_NO_VECTORS, p->n,
                       j->type, j->a, p->pitch, j->type, j->values, j->type, NULL, 1, j->type, j->b, p->pitch,
                       j->type);
}

/* V^H is square, so its pitch is n. The manual asks for that even if it is not wanted. */
static tarry_status svd(job *j, const linalg_problem *p) {
    signed char wanted = (signed char)(!p->k ? 'N' : p->k == p->m ? 'A' : 'S');
    return ASK_OR_CALL(gesvd, wanted, wanted, p->m, p->n, j->type, j->a, p->pitch, j->part_type, j->values,
                       j->type, j->b, p->pitch, j->type, j->c, p->n, j->type);
}

static tarry_status (*const operations[])(job *j, const linalg_problem *p) = {
    [LINALG_SOLVE] = solve, [LINALG_INVERSE] = solve, [LINALG_PIVOTS] = solve, [LINALG_CHOLESKY] = cholesky,
    [LINALG_QR] = qr,       [LINALG_EIGH] = eigh,     [LINALG_EIG] = eig,      [LINALG_SVD] = svd};

/* Whether it fails or not, the handle is to be returned. */
static tarry_status prepare(job *j, const library_call *call, const library_run *run) {
    /* As cudaDataType numbers them. */
    static const int types[DTYPE_COUNT] = {
        [TARRY_FLOAT32] = 0, [TARRY_FLOAT64] = 1, [TARRY_COMPLEX64] = 4, [TARRY_COMPLEX128] = 5};
    tarry_dtype dtype = call->operands[0].dtype;
    *j = (job){.call = call,
               .run = run,
               .problem = linalg_problem_of(call, run),
               .handle = nvidia_borrow(&cusolver, call->gpu, run->stream),
               .type = types[dtype],
               .part_type = types[dtype_part(dtype)],
               .element_bytes = dtypes[dtype].size,
               .is_asking = true};
    j->a = j->b = j->c = j->values = j->spare = run->operands[0];
    linalg_lay_out_columns(&j->problem, ALIGNMENT / j->element_bytes);
    return j->handle ? operations[j->problem.operation](j, &j->problem) : error_status();
}

int64_t linalg_cusolver_workspace_bytes(const library_call *call, const library_run *run) {
    job j;
    tarry_status status = prepare(&j, call, run);
    nvidia_return(j.handle);
    return status ? -1
                  : ALIGNMENT + j.problem.size * j.element_bytes +
                        max64(max64((int64_t)j.device_bytes, (int64_t)j.q_elements * j.element_bytes), 1);
}

/* LAPACK's LU and QR pass a NaN on to their results. cuSOLVER does not promise that, so it is given none. */
static tarry_status copy(const job *j, const linalg_move *move, int64_t index, bool is_load) {
    i32 *report = move == &j->problem.loads[1] ? NULL : &j->reports->not_finite;
    linalg_side own = {j->a + move->place * j->element_bytes, move->down, move->across};
    linalg_side outside = {move->data ? (char *)move->data + index * move->step * j->element_bytes : NULL,
                           move->row_step, move->column_step};
    linalg_copy c = {.from = is_load ? outside : own,
                     .to = is_load ? own : outside,
                     .rows = move->rows,
                     .columns = move->columns,
                     .part = move->part,
                     .keeps_infinities = operations[j->problem.operation] == solve,
                     .not_finite = is_load ? report : NULL,
                     .was_not_finite = is_load ? NULL : report};
    int64_t tiles = divide_up(c.rows, LINALG_TILE) * divide_up(c.columns, LINALG_TILE);
    return library_launch(j->call, j->run, COPY_KERNEL, tiles, LINALG_THREADS, &c);
}

static tarry_status end(const job *j, int64_t index) {
    const linalg_problem *p = &j->problem;
    bool has_pivots = p->operation == LINALG_PIVOTS;
    int64_t value_bytes = (int64_t)p->value_parts * dtype_alignment(j->call->operands[0].dtype);
    linalg_ending e = {.reports = j->reports,
                       .outcome = p->outcomes ? p->outcomes + index : NULL,
                       .outcome_if_not_finite = linalg_needs_finite(p) ? LINALG_NOT_FINITE : LINALG_DONE,
                       .from = has_pivots ? j->a : j->values,
                       .values = p->values ? (char *)p->values + index * value_bytes : NULL,
                       .value_parts = p->value_parts,
                       .pivots = has_pivots ? (const i64 *)j->spare : NULL,
                       .diagonal_step = p->pitch + 1};
    return library_launch(j->call, j->run, ENDING_KERNEL, 1, LINALG_THREADS, &e);
}

static tarry_status decompose_all(job *j) {
    const linalg_problem *p = &j->problem;
    for (int64_t index = 0; index < p->count; index++)
        if (gpu_call(j->call->gpu, fill, j->reports, 0, sizeof *j->reports, j->run->stream) ||
            copy(j, &p->loads[0], index, true) || copy(j, &p->loads[1], index, true) ||
            operations[p->operation](j, p) || copy(j, &p->stores[0], index, false) ||
            copy(j, &p->stores[1], index, false) || end(j, index))
            return error_status();
    return TARRY_OK;
}

static void place_in_scratch(job *j) {
    const linalg_problem *p = &j->problem;
    j->is_asking = false;
    j->reports = (linalg_reports *)j->run->scratch;
    j->a = j->run->scratch + ALIGNMENT;
    j->b = j->a + p->b * j->element_bytes;
    j->c = j->a + p->c * j->element_bytes;
    j->values = j->a + p->own_values * j->element_bytes;
    j->spare = j->a + p->spare * j->element_bytes;
    j->on_device = j->a + p->size * j->element_bytes;
}

tarry_status linalg_by_cusolver(const library_call *call, const library_run *run) {
    job j;
    bool failed = prepare(&j, call, run) || !(j.on_host = error_malloc(j.host_bytes));
    place_in_scratch(&j);
    failed = failed || decompose_all(&j);
    free(j.on_host);
    nvidia_return(j.handle);
    return failed ? error_status() : TARRY_OK;
}
