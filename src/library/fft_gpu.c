/* Fourier transforms by cuFFT. A plan owns only its tables: each run gives it a stream and a workspace. */
#include <stdlib.h>

#include "gpu/load.h"
#include "gpu/wait.h"
#include "library/fft.h"
#include "library/nvidia.h"
#include "library/plans.h"

static nvidia_library cufft = {.title = "cuFFT", .variable = "TARRY_CUFFT", .file = "libcufft", .lag = 1};

/* From cufft.h. */
enum { CUFFT_ALLOC_FAILED = 2, CUFFT_INTERNAL_ERROR = 5, CUFFT_FORWARD = -1, CUFFT_INVERSE = 1 };
static const struct {
    int type;
    const char *function;
} transforms[][2] = {[FFT_FORWARD] = {{0x29, "cufftExecC2C"}, {0x69, "cufftExecZ2Z"}},
                     [FFT_INVERSE] = {{0x29, "cufftExecC2C"}, {0x69, "cufftExecZ2Z"}},
                     [FFT_FROM_REAL] = {{0x2a, "cufftExecR2C"}, {0x6a, "cufftExecD2Z"}},
                     [FFT_TO_REAL] = {{0x2c, "cufftExecC2R"}, {0x6c, "cufftExecZ2D"}}};

#define CUFFT_CALLS(X)                                                                                     \
    X(cufftCreate, (int *handle))                                                                          \
    X(cufftSetAutoAllocation, (int handle, int allocates))                                                 \
    X(cufftMakePlanMany64,                                                                                 \
      (int handle, int rank, long long *lengths, long long *from_extents, long long from_step,             \
       long long from_distance, long long *to_extents, long long to_step, long long to_distance, int type, \
       long long batch, size_t *work_bytes))                                                               \
    X(cufftSetStream, (int handle, native_stream stream))                                                  \
    X(cufftSetWorkArea, (int handle, void *work))                                                          \
    X(cufftDestroy, (int handle))

typedef struct gpu_plan {
    cached_plan plan;
    int handle;
    size_t work_bytes;

#define MEMBER(name, parameters) int(*name) parameters;
    CUFFT_CALLS(MEMBER)
    void *execute;
} gpu_plan;

enum { WORK_ALIGNMENT = 256 };

static tarry_status check(int result, const char *what, const fft_layout *l) {
    if (!result)
        return TARRY_OK;
    if (result == CUFFT_ALLOC_FAILED)
        return error_fail_for_now("cuFFT had no memory to %s a transform of lengths %s", what,
                                  shape_text(l->axes, l->lengths).text);
    return fail(TARRY_ERROR_DEVICE, "cuFFT could not %s a transform of lengths %s (error %d)", what,
                shape_text(l->axes, l->lengths).text, result);
}

static tarry_status enter(const gpu *g) {
    return gpu_enter(g) ? driver_fail(g->driver, gpu_leave(g, DRIVER_OK), "entering the context") : TARRY_OK;
}

static void destroy(const cached_plan *plan) {
    const gpu_plan *p = (const gpu_plan *)plan;
    gpu_leave(plan->gpu, gpu_enter(plan->gpu) ? DRIVER_OK : p->cufftDestroy(p->handle));
}

typedef struct planning {
    gpu_plan *plan;
    const fft_layout *layout;
    int result; /* cuFFT's */
} planning;

static int create(void *context) {
    planning *job = context;
    gpu_plan *p = job->plan;
    const fft_layout *l = job->layout;
    long long lengths[FFT_MOST_AXES] = {l->lengths[0], l->lengths[1], l->lengths[2]};
    long long *extents = l->inner > 1 ? lengths : NULL; /* with NULL, both arrays are dense */
    if (!(job->result = p->cufftCreate(&p->handle))) {
        job->result = p->cufftSetAutoAllocation(p->handle, false);
        if (!job->result)
            job->result = p->cufftMakePlanMany64(p->handle, l->axes, lengths, extents, l->inner, 1, extents,
                                                 l->inner, 1, transforms[l->kind][l->is_double].type,
                                                 l->outer * l->inner, &p->work_bytes);
        if (job->result)
            p->cufftDestroy(p->handle);
    }
    return DRIVER_OK;
}

/* cuFFT does not tell what its tables take, so the device's free memory is read before and after. */
static tarry_status try_to_plan(planning *job) {
    gpu_plan *p = job->plan;
    const gpu *g = p->plan.gpu;
    size_t before = 0, after = 0, total;
    if (gpu_call(g, memory_info, &before, &total) ||
        driver_check(g->driver, gpu_delegate(g, DUTY_PLAN, create, job), "planning a transform"))
        return error_status();
    if (gpu_try(g, memory_info, &after, &total) == DRIVER_OK && after < before)
        p->plan.bytes = (int64_t)(before - after);
    return TARRY_OK;
}

static tarry_status make_plan(planning *job) {
    gpu_plan *p = job->plan;
    const fft_layout *l = job->layout;
    const gpu *g = p->plan.gpu;
#define FIND(name, parameters) (p->name = nvidia_symbol(&cufft, g, #name)) &&
    if (!(CUFFT_CALLS(FIND)(p->execute =
                                nvidia_symbol(&cufft, g, transforms[l->kind][l->is_double].function))) ||
        try_to_plan(job))
        return error_status();
    /* cuFFT cannot reach the memory that Tarry has cached, and reports its lack in either way. */
    if (job->result == CUFFT_ALLOC_FAILED || job->result == CUFFT_INTERNAL_ERROR) {
        plans_trim(g);
        gpu_drain(g);
        if (gpu_call(g, pool_trim, g->device.pool, 0) || try_to_plan(job))
            return error_status();
    }
    /* cuFFT is still filling the tables on the default stream, which other streams do not wait for. */
    gpu_drain(g);
    return check(job->result, "plan", l);
}

/* Fails with NULL. */
static gpu_plan *take_plan(const gpu *g, const fft_layout *l) {
    plan_key key = {{transforms[l->kind][l->is_double].type, l->outer, l->inner, l->lengths[0], l->lengths[1],
                     l->lengths[2]}};
    gpu_plan *p = (gpu_plan *)plans_take(g, &key);
    if (p || !(p = error_malloc(sizeof *p)))
        return p;
    *p = (gpu_plan){.plan = {.gpu = g, .key = key, .destroy = destroy}};
    if (!make_plan(&(planning){.plan = p, .layout = l}))
        return p;
    free(p);
    return NULL;
}

/* The piece of a batch from transform `first`. Real numbers are aligned in pairs, so it has an even number of
 * them, unless it is the last. */
static fft_layout piece_at(fft_layout whole, int64_t first) {
    int64_t most = max64(FFT_GPU_PIECE / whole.points, 1);
    whole.outer = min64(most + most * whole.points % 2, whole.outer - first);
    return whole;
}

static int64_t bytes_of(const library_array *a) { return a->size * dtypes[a->dtype].size; }

/* The room for a copy of the operand, if cuFFT cannot be given it: because it would be overwritten, or is not
 * aligned as a whole complex number. */
static int64_t copy_bytes(const library_call *call, const library_run *run, const fft_layout *l) {
    bool is_aligned = (uintptr_t)run->operands[0] % (l->is_double ? 16 : 8) == 0;
    return is_aligned && (l->kind != FFT_TO_REAL || call->in_place)
               ? 0
               : divide_up(bytes_of(call->operands), WORK_ALIGNMENT) * WORK_ALIGNMENT;
}

/* What the thread's next run has for cuFFT. Another thread may take the plan meanwhile, and cuFFT does not
 * promise that a new one needs no more. */
static _Thread_local size_t granted;

int64_t fft_gpu_workspace_bytes(const library_call *call, const library_run *run) {
    fft_layout whole = fft_layout_of(call), piece;
    granted = 0;
    for (int64_t first = 0; first < whole.outer; first += piece.outer) {
        piece = piece_at(whole, first);
        gpu_plan *p = take_plan(call->gpu, &piece);
        if (!p)
            return -1;
        granted = p->work_bytes > granted ? p->work_bytes : granted;
        plans_give(&p->plan);
    }
    return copy_bytes(call, run, &whole) + (int64_t)granted;
}

static tarry_status queue(gpu_plan *p, const fft_layout *l, native_stream stream, char *from, char *to,
                          char *work) {
    const gpu *g = p->plan.gpu;
    int capturing = 0;
    if (p->work_bytes > granted)
        return fail(TARRY_ERROR_MEMORY, "cuFFT asked for a workspace of %zu bytes, and then for %zu", granted,
                    p->work_bytes);
    if (gpu_call(g, stream_capturing, stream, &capturing) || enter(g))
        return error_status();
    p->plan.stays |= capturing != 0;
    int result = p->cufftSetStream(p->handle, stream);
    if (!result && p->work_bytes)
        result = p->cufftSetWorkArea(p->handle, work);
    if (!result && !fft_is_real(l->kind))
        result = ((int (*)(int, void *, void *, int))p->execute)(
            p->handle, from, to, l->kind == FFT_FORWARD ? CUFFT_FORWARD : CUFFT_INVERSE);
    else if (!result)
        result = ((int (*)(int, void *, void *))p->execute)(p->handle, from, to);
    gpu_leave(g, DRIVER_OK);
    return check(result, "run", l);
}

tarry_status fft_on_gpu(const library_call *call, const library_run *run) {
    fft_layout whole = fft_layout_of(call), piece;
    int64_t from_bytes = bytes_of(call->operands),
            to_bytes = bytes_of(&call->results[fft_result(whole.kind)]);
    int64_t copied = copy_bytes(call, run, &whole);
    char *from = copied ? run->scratch : run->operands[0], *to = run->results[fft_result(whole.kind)];
    tarry_status status =
        copied ? gpu_call(call->gpu, copy, from, run->operands[0], (size_t)from_bytes, run->stream)
               : TARRY_OK;
    for (int64_t first = 0; !status && first < whole.outer; first += piece.outer) {
        piece = piece_at(whole, first);
        gpu_plan *p = take_plan(call->gpu, &piece);
        if (!p)
            return error_status();
        status = queue(p, &piece, run->stream, from + from_bytes / whole.outer * first,
                       to + to_bytes / whole.outer * first, copied ? run->scratch + copied : run->scratch);
        plans_give(&p->plan);
    }
    return status;
}
