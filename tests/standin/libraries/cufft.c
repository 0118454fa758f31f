/* cuFFT's plans, and its transforms, which are summed term by term in double precision. A plan takes some
 * device memory, fills it on the default stream, and asks for a workspace. What cuFFT may overwrite is
 * spoiled, and a spectrum that no real numbers have is a fault. */
#include <complex.h>
#include <cufft.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "queue.h"

enum { MOST_PLANS = 4096, TABLE_BYTES = 4096, MOST_RANK = 3 };

/* Point (x, y, z) of transform b is at b * distance + ((x * extents[1] + y) * extents[2] + z) * step. */
typedef struct side {
    int64_t extents[MOST_RANK], step, distance;
    int parts;
    char *start;
} side;

typedef struct transform {
    int64_t lengths[MOST_RANK], points, batch;
    side from, to;
    int part_bytes, sign;
    void *work, *tables;
    size_t work_bytes;
    atomic_int *queued;
    const atomic_bool *has_tables;
} transform;

typedef struct plan {
    _Atomic pthread_t thread; /* that set its stream */
    CUcontext context;
    CUdeviceptr tables;
    cudaStream_t stream;
    cufftType type;
    atomic_int queued;
    atomic_bool is_taken, has_tables;
    bool allocates;
    transform transform;
} plan;

static plan plans[MOST_PLANS];

/* The real library's memory goes with the process. */
static void free_tables(void) {
    for (plan *p = plans; p < plans + MOST_PLANS; p++) {
        CUcontext popped;
        if (p->tables && !cuCtxPushCurrent(p->context)) {
            cuMemFree(p->tables);
            p->tables = 0;
            cuCtxPopCurrent(&popped);
        }
    }
}

cufftResult cufftCreate(cufftHandle *handle) {
    static atomic_bool has_begun;
    if (!atomic_exchange(&has_begun, true))
        atexit(free_tables);
    for (*handle = 0; *handle < MOST_PLANS; ++*handle) {
        plan *p = &plans[*handle];
        if (!atomic_exchange(&p->is_taken, true)) {
            p->context = context_current();
            p->allocates = true;
            return CUFFT_SUCCESS;
        }
    }
    return CUFFT_ALLOC_FAILED;
}

cufftResult cufftDestroy(cufftHandle handle) {
    plan *p = &plans[handle];
    if (p->queued > 0)
        fault("a cuFFT plan is destroyed before its work has run");
    if (p->tables)
        cuMemFree(p->tables);
    p->tables = 0;
    p->is_taken = false;
    return CUFFT_SUCCESS;
}

cufftResult cufftSetAutoAllocation(cufftHandle handle, int autoAllocate) {
    plans[handle].allocates = autoAllocate;
    return CUFFT_SUCCESS;
}

static side side_of(const transform *t, int rank, const long long *embed, long long step, long long distance,
                    int parts, bool is_half) {
    side s = {
        {t->lengths[0], t->lengths[1], is_half ? t->lengths[2] / 2 + 1 : t->lengths[2]}, 1, .parts = parts};
    for (int i = 0; embed && i < rank; i++)
        s.extents[MOST_RANK - rank + i] = embed[i];
    s.step = embed ? step : 1;
    s.distance = embed ? distance : s.extents[0] * s.extents[1] * s.extents[2];
    return s;
}

static void fill_tables(void *details) { (*(plan **)details)->has_tables = true; }

cufftResult cufftMakePlanMany64(cufftHandle handle, int rank, long long *n, long long *inembed,
                                long long istride, long long idist, long long *onembed, long long ostride,
                                long long odist, cufftType type, long long batch, size_t *workSize) {
    plan *p = &plans[handle];
    bool from_real = type == CUFFT_R2C || type == CUFFT_D2Z, to_real = type == CUFFT_C2R || type == CUFFT_Z2D;
    bool is_double = type == CUFFT_D2Z || type == CUFFT_Z2D || type == CUFFT_Z2Z;
    if (!from_real && !to_real && !is_double && type != CUFFT_C2C)
        return CUFFT_INVALID_TYPE;
    if (rank < 1 || rank > MOST_RANK || batch < 1 || !inembed != !onembed)
        return CUFFT_INVALID_VALUE;
    if (p->allocates)
        fault("only cuFFT plans that are given their workspace are modelled");
    transform t = {{1, 1, 1},
                   1,
                   batch,
                   .part_bytes = is_double ? 8 : 4,
                   .queued = &p->queued,
                   .has_tables = &p->has_tables};
    for (int i = 0; i < rank; i++)
        t.points *= t.lengths[MOST_RANK - rank + i] = n[i];
    t.from = side_of(&t, rank, inembed, istride, idist, from_real ? 1 : 2, to_real);
    t.to = side_of(&t, rank, onembed, ostride, odist, to_real ? 1 : 2, from_real);
    *workSize = t.work_bytes = t.points > 4 ? t.points * t.part_bytes : 0;
    p->type = type;
    p->stream = NULL;
    p->transform = t;
    p->has_tables = false;
    if (t.points < 1)
        return CUFFT_INVALID_SIZE;
    if (cuMemAlloc(&p->tables, TABLE_BYTES))
        return CUFFT_ALLOC_FAILED;
    return queue_work(p->context, NULL, fill_tables, &p, sizeof(plan *)) ? CUFFT_SUCCESS
                                                                         : CUFFT_INTERNAL_ERROR;
}

cufftResult cufftSetStream(cufftHandle handle, cudaStream_t stream) {
    plans[handle].thread = pthread_self();
    plans[handle].stream = stream;
    return CUFFT_SUCCESS;
}

cufftResult cufftSetWorkArea(cufftHandle handle, void *workArea) {
    plans[handle].transform.work = workArea;
    return workArea && (uintptr_t)workArea % 256 == 0 ? CUFFT_SUCCESS : CUFFT_INVALID_VALUE;
}

/* Where a transform's point lies, by its row-major position. NULL past the half of a spectrum that is kept.
 */
static char *address(const transform *t, const side *s, int64_t which, int64_t point) {
    int64_t z = point % t->lengths[2], y = point / t->lengths[2] % t->lengths[1];
    int64_t x = point / t->lengths[2] / t->lengths[1];
    if (s->parts > (s == &t->from ? t->to : t->from).parts && 2 * z > t->lengths[2])
        return NULL;
    return s->start + (which * s->distance + ((x * s->extents[1] + y) * s->extents[2] + z) * s->step) *
                          s->parts * t->part_bytes;
}

static int64_t negated(const transform *t, int64_t point) {
    int64_t result = 0;
    for (int64_t axis = MOST_RANK - 1, step = 1; axis >= 0; step *= t->lengths[axis--])
        result += (t->lengths[axis] - point / step % t->lengths[axis]) % t->lengths[axis] * step;
    return result;
}

static double complex read_point(const transform *t, int64_t which, int64_t point) {
    const char *at = address(t, &t->from, which, point);
    if (!at)
        return conj(read_point(t, which, negated(t, point)));
    double parts[2] = {0};
    for (int i = 0; i < t->from.parts; i++)
        parts[i] = t->part_bytes == 8 ? ((const double *)at)[i] : ((const float *)at)[i];
    return parts[0] + I * parts[1];
}

static void write_point(const transform *t, char *at, int parts, double complex value) {
    for (int i = 0; at && i < parts; i++)
        if (t->part_bytes == 8)
            ((double *)at)[i] = i ? cimag(value) : creal(value);
        else
            ((float *)at)[i] = (float)(i ? cimag(value) : creal(value));
}

static void sum_along(const transform *t, double complex *x, int64_t length, int64_t step) {
    double complex *roots = record_new(2 * length * sizeof *roots), *line = roots + length;
    for (int64_t j = 0; j < length; j++)
        roots[j] = cexp(t->sign * 2 * M_PI * I * (double)j / (double)length);
    for (int64_t start = 0; start < t->points; start++) {
        if (start / step % length)
            continue;
        for (int64_t k = 0; k < length; k++) {
            line[k] = 0;
            for (int64_t j = 0; j < length; j++)
                line[k] += x[start + j * step] * roots[j * k % length];
        }
        for (int64_t k = 0; k < length; k++)
            x[start + k * step] = line[k];
    }
    free(roots);
}

static void check_side(const transform *t, const side *s) {
    int64_t last = t->points - 1;
    while (!address(t, s, 0, last))
        last--;
    queue_check_memory(s->start, address(t, s, t->batch - 1, last) - s->start + s->parts * t->part_bytes);
}

static void perform(void *details) {
    const transform *t = details;
    if (!*t->has_tables)
        fault("a cuFFT plan runs before its tables are filled");
    check_side(t, &t->from);
    check_side(t, &t->to);
    queue_check_memory(t->tables, TABLE_BYTES);
    queue_check_memory(t->work, t->work_bytes);
    if (t->work_bytes)
        memset(t->work, JUNK, t->work_bytes);
    double complex *x = record_new(t->points * sizeof *x);
    for (int64_t which = 0; which < t->batch; which++) {
        for (int64_t i = 0; i < t->points; i++)
            x[i] = read_point(t, which, i);
        for (int64_t i = 0; t->to.parts == 1 && i < t->points; i++) {
            if (cabs(x[i] - conj(x[negated(t, i)])) > 0)
                fault("cuFFT is given a spectrum that no real numbers have");
            write_point(t, address(t, &t->from, which, i), 2, NAN);
        }
        for (int64_t axis = MOST_RANK - 1, step = 1; axis >= 0; step *= t->lengths[axis--])
            sum_along(t, x, t->lengths[axis], step);
        for (int64_t i = 0; i < t->points; i++)
            write_point(t, address(t, &t->to, which, i), t->to.parts, x[i]);
    }
    free(x);
    --*t->queued;
}

static cufftResult execute(cufftHandle handle, cufftType type, void *from, void *to, int sign) {
    plan *p = &plans[handle];
    transform t = p->transform;
    t.from.start = from;
    t.to.start = to;
    t.sign = sign;
    t.tables = memory_at(p->tables);
    if (from == to && t.from.parts != t.to.parts)
        fault("real transforms in place are not modelled");
    bool is_valid = p->tables && type == p->type && abs(sign) == 1 && (t.work || !t.work_bytes) &&
                    ((uintptr_t)from | (uintptr_t)to) % (2 * (size_t)t.part_bytes) == 0;
    p->queued++;
    bool is_queued = is_valid && queue_work(p->context, p->stream, perform, &t, sizeof t);
    p->queued -= !is_queued;
    if (p->thread != pthread_self())
        fault("two threads use one cuFFT plan");
    return is_queued ? CUFFT_SUCCESS : is_valid ? CUFFT_EXEC_FAILED : CUFFT_INVALID_VALUE;
}

cufftResult cufftExecC2C(cufftHandle handle, cufftComplex *idata, cufftComplex *odata, int direction) {
    return execute(handle, CUFFT_C2C, idata, odata, direction);
}

cufftResult cufftExecZ2Z(cufftHandle handle, cufftDoubleComplex *idata, cufftDoubleComplex *odata,
                         int direction) {
    return execute(handle, CUFFT_Z2Z, idata, odata, direction);
}

cufftResult cufftExecR2C(cufftHandle handle, cufftReal *idata, cufftComplex *odata) {
    return execute(handle, CUFFT_R2C, idata, odata, CUFFT_FORWARD);
}

cufftResult cufftExecD2Z(cufftHandle handle, cufftDoubleReal *idata, cufftDoubleComplex *odata) {
    return execute(handle, CUFFT_D2Z, idata, odata, CUFFT_FORWARD);
}

cufftResult cufftExecC2R(cufftHandle handle, cufftComplex *idata, cufftReal *odata) {
    return execute(handle, CUFFT_C2R, idata, odata, CUFFT_INVERSE);
}

cufftResult cufftExecZ2D(cufftHandle handle, cufftDoubleComplex *idata, cufftDoubleReal *odata) {
    return execute(handle, CUFFT_Z2D, idata, odata, CUFFT_INVERSE);
}
