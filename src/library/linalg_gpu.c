/* Choosing how a GPU decomposes a batch, and the two ways that take all of it at once. */
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "library/linalg.h"

/* A team's time grows with its matrix's elements, while cuSOLVER's calls for each matrix take at least as
 * long as a team does for ELEMENTS_PER_CALL. These are estimates, which have not been measured. */
enum { ELEMENTS_PER_CALL = 32 * 32, MOST_DIRECT_ELEMENTS = 256 * 256, MOST_JACOBI_ELEMENTS = 128 * 128 };

enum { WARP_THREADS = 32, LEAST_TEAM = 4, MOST_TEAM = 256, BLOCKS_PER_MULTIPROCESSOR = 8 };
enum { LEAST_SHARED_BYTES = 4 << 10, MOST_SHARED_BYTES = 47 << 10 /* the kernel has a little more */ };

/* cuSOLVER has no batched call for general eigenvalues, and its single one is itself partly the host's. */
typedef enum way { BY_TEAMS, BY_HOST, BY_CUSOLVER } way;

static way way_of(const linalg_problem *p) {
    int64_t elements = p->m * max64(p->n, p->k);
    int64_t most = linalg_iterates(p) ? MOST_JACOBI_ELEMENTS : MOST_DIRECT_ELEMENTS;
    if (p->operation == LINALG_EIG)
        return p->count > 1 && elements <= most ? BY_HOST : BY_CUSOLVER;
    return elements <= most && divide_up(elements, ELEMENTS_PER_CALL) <= p->count ? BY_TEAMS : BY_CUSOLVER;
}

bool linalg_gpu_takes_views(const library_call *call) {
    linalg_problem p = linalg_problem_of(call, NULL);
    return way_of(&p) != BY_HOST;
}

/* ---- By teams ---- */

typedef struct team_plan {
    int team, threads, shared_bytes;
    int64_t blocks, scratch_bytes;
} team_plan;

/* Sizes go up by doubling, so that few kernels serve all shapes. Jacobi's method needs a lane for each pair.
 */
static team_plan plan_teams(const library_call *call, linalg_problem *p) {
    linalg_lay_out_rows(p);
    team_plan t = {.team = LEAST_TEAM, .shared_bytes = LEAST_SHARED_BYTES};
    while (t.team < min64(linalg_iterates(p) ? divide_up(p->n, 2) : max64(p->n, p->k), MOST_TEAM))
        t.team *= 2;
    t.threads = (int)max64(t.team, WARP_THREADS);
    int64_t teams = t.threads / t.team, bytes = teams * p->size * dtypes[call->operands[0].dtype].size;
    t.blocks = min64(divide_up(p->count, teams), INT32_MAX);
    while (t.shared_bytes < min64(bytes, MOST_SHARED_BYTES))
        t.shared_bytes = (int)min64(2L * t.shared_bytes, MOST_SHARED_BYTES);
    if (bytes > MOST_SHARED_BYTES) {
        t.shared_bytes = 0;
        t.blocks = min64(t.blocks, (int64_t)call->gpu->device.multiprocessors * BLOCKS_PER_MULTIPROCESSOR);
        t.scratch_bytes = t.blocks * bytes;
    }
    return t;
}

static tarry_status by_teams(const library_call *call, const library_run *run, linalg_problem *p) {
    team_plan t = plan_teams(call, p);
    p->workspaces = run->scratch;
    return library_launch(call, run, 0, t.blocks, t.threads, p);
}

/* ---- By the host ---- */

static size_t bytes_of(const library_array *x) { return (size_t)x->size * dtypes[x->dtype].size; }

static tarry_status through_host(const library_call *call, const library_run *run, const library_call *own,
                                 const library_run *host) {
    if (gpu_call(call->gpu, copy, host->operands[0], run->operands[0], bytes_of(call->operands),
                 run->stream) ||
        gpu_call(call->gpu, stream_synchronize, run->stream) || linalg_on_cpu(own, host))
        return error_status();
    for (int i = 0; i < LIBRARY_MAX_RESULTS; i++)
        if (run->results[i] && gpu_call(call->gpu, copy, run->results[i], host->results[i],
                                        bytes_of(&call->results[i]), run->stream))
            return error_status();
    return gpu_call(call->gpu, stream_synchronize, run->stream);
}

static tarry_status by_host(const library_call *call, const library_run *run) {
    library_call own = *call;
    own.gpu = NULL;
    int64_t workspace = linalg_cpu_workspace_bytes(&own);
    size_t bytes = (size_t)workspace + bytes_of(call->operands);
    for (int i = 0; i < LIBRARY_MAX_RESULTS; i++)
        bytes += bytes_of(&call->results[i]);
    library_run host = {.scratch = workspace < 0 ? NULL : error_malloc(bytes)};
    if (!host.scratch)
        return error_status();
    host.operands[0] = host.scratch + workspace;
    char *next = host.operands[0] + bytes_of(call->operands);
    for (int i = 0; i < LIBRARY_MAX_RESULTS; next += bytes_of(&call->results[i++]))
        host.results[i] = run->results[i] ? next : NULL;
    tarry_status status = through_host(call, run, &own, &host);
    free(host.scratch);
    return status;
}

/* ---- The row's functions ---- */

static void write_source(library_source source, const library_call *call, const char *more,
                         const char *file) {
    tarry_dtype dtype = call->operands[0].dtype;
    snprintf(source, sizeof(library_source),
             "#define PART %s\n#define IS_COMPLEX %d\n%s#include \"linalg/%s.cuh\"\n",
             dtypes[dtype_part(dtype)].kernel_name, dtype_is_complex(dtype), more, file);
}

int linalg_write_kernels(const library_call *call, library_source *sources) {
    static const char *const functions[] = {[LINALG_SOLVE] = "solve",  [LINALG_INVERSE] = "solve",
                                            [LINALG_PIVOTS] = "solve", [LINALG_CHOLESKY] = "cholesky",
                                            [LINALG_QR] = "qr",        [LINALG_EIGH] = "eigh",
                                            [LINALG_SVD] = "svd"};
    linalg_problem p = linalg_problem_of(call, NULL);
    if (way_of(&p) == BY_HOST)
        return 0;
    if (way_of(&p) == BY_CUSOLVER) {
        write_source(sources[0], call, "", "copy");
        write_source(sources[1], call, "", "ending");
        return 2;
    }
    team_plan t = plan_teams(call, &p);
    char more[LIBRARY_SOURCE_BYTES / 2];
    snprintf(more, sizeof more,
             "#define OPERATION %s\n#define TEAM %d\n#define THREADS %d\n#define SHARED_BYTES %d\n",
             functions[p.operation], t.team, t.threads, t.shared_bytes);
    write_source(sources[0], call, more, "small");
    return 1;
}

int64_t linalg_gpu_workspace_bytes(const library_call *call, const library_run *run) {
    linalg_problem p = linalg_problem_of(call, NULL);
    return way_of(&p) == BY_TEAMS  ? plan_teams(call, &p).scratch_bytes
           : way_of(&p) == BY_HOST ? 0
                                   : linalg_cusolver_workspace_bytes(call, run);
}

/* cuSOLVER's iterations wait for the stream, as the host's do. That would spoil a graph capture. */
static tarry_status refuse_capture(const library_call *call, const library_run *run) {
    int capturing = 0;
    if (gpu_call(call->gpu, stream_capturing, run->stream, &capturing))
        return error_status();
    return capturing ? fail(TARRY_ERROR_ARGUMENT,
                            "this %s waits for the GPU, and so cannot be captured into a graph",
                            library_rows[call->function]->name)
                     : TARRY_OK;
}

tarry_status linalg_on_gpu(const library_call *call, const library_run *run) {
    linalg_problem p = linalg_problem_of(call, run);
    if (linalg_iterates(&p) && way_of(&p) != BY_TEAMS && refuse_capture(call, run))
        return error_status();
    return way_of(&p) == BY_TEAMS  ? by_teams(call, run, &p)
           : way_of(&p) == BY_HOST ? by_host(call, run)
                                   : linalg_by_cusolver(call, run);
}
