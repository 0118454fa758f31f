/* cuBLAS's handles, and its products of matrices, which are summed term by term in double precision. */
#include <complex.h>
#include <cublas_api.h>

#include "queue.h"

#define USES(type) 1
#include "../../../kernels/scalar/types.h"

#include "../../../kernels/scalar/narrow.h"

struct cublasContext {
    CUcontext context;
    cudaStream_t stream;
    cublasMath_t math;
    void *workspace;
    size_t workspace_bytes;
};

cublasStatus_t cublasCreate_v2(cublasHandle_t *handle) {
    if (!context_current())
        return CUBLAS_STATUS_NOT_INITIALIZED;
    *handle = record_new(sizeof **handle);
    (*handle)->context = context_current();
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t stream) {
    *handle = (struct cublasContext){.context = handle->context, .stream = stream, .math = handle->math};
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGetStream_v2(cublasHandle_t handle, cudaStream_t *stream) {
    *stream = handle->stream;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
    handle->math = mode;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t handle, void *workspace, size_t workspaceSizeInBytes) {
    if ((uintptr_t)workspace % 256)
        return CUBLAS_STATUS_INVALID_VALUE;
    handle->workspace = workspace;
    handle->workspace_bytes = workspaceSizeInBytes;
    return CUBLAS_STATUS_SUCCESS;
}

/* A batch of column-major matrices, whose rows and columns are counted after any transposing. */
typedef struct matrices {
    char *start;
    cudaDataType type;
    bool transposed;
    int64_t rows, columns, leading, stride;
} matrices;

static int bytes_of(cudaDataType type) {
    switch (type) {
    case CUDA_R_16F:
    case CUDA_R_16BF: return 2;
    case CUDA_R_32F: return 4;
    case CUDA_R_64F:
    case CUDA_C_32F: return 8;
    case CUDA_C_64F: return 16;
    default: fault("cuBLAS was given type %d, which the stand-in lacks", type);
    }
}

static double complex load(const void *at, cudaDataType type) {
    switch (type) {
    case CUDA_R_16F: return f32_from_f16(*(const f16 *)at);
    case CUDA_R_16BF: return f32_from_bf16(*(const bf16 *)at);
    case CUDA_R_32F: return *(const float *)at;
    case CUDA_R_64F: return *(const double *)at;
    case CUDA_C_32F: return *(const float complex *)at;
    default: return *(const double complex *)at;
    }
}

static void store(void *at, cudaDataType type, double complex value) {
    switch (type) {
    case CUDA_R_16F: *(f16 *)at = f16_from_f64(creal(value)); break;
    case CUDA_R_16BF: *(bf16 *)at = bf16_from_f64(creal(value)); break;
    case CUDA_R_32F: *(float *)at = (float)creal(value); break;
    case CUDA_R_64F: *(double *)at = creal(value); break;
    case CUDA_C_32F: *(float complex *)at = (float complex)value; break;
    default: *(double complex *)at = value;
    }
}

static char *element(const matrices *x, int64_t matrix, int64_t row, int64_t column) {
    int64_t within = x->transposed ? row * x->leading + column : column * x->leading + row;
    return x->start + (matrix * x->stride + within) * bytes_of(x->type);
}

typedef struct product {
    matrices a, b, c;
    int count;
    struct cublasContext handle;
} product;

static void check_memory(const matrices *x, int count) {
    if ((uintptr_t)x->start % bytes_of(x->type))
        fault("cuBLAS was given a matrix that is not aligned as its type is");
    queue_check_memory(x->start,
                       element(x, count - 1, x->rows - 1, x->columns - 1) + bytes_of(x->type) - x->start);
}

static void multiply(void *details) {
    const product *p = details;
    queue_check_memory(p->handle.workspace, p->handle.workspace_bytes);
    check_memory(&p->a, p->count);
    check_memory(&p->b, p->count);
    check_memory(&p->c, p->count);
    for (int64_t i = 0; i < p->count * p->c.rows * p->c.columns; i++) {
        int64_t row = i % p->c.rows, column = i / p->c.rows % p->c.columns,
                matrix = i / p->c.rows / p->c.columns;
        double complex sum = 0;
        for (int64_t k = 0; k < p->a.columns; k++)
            sum += load(element(&p->a, matrix, row, k), p->a.type) *
                   load(element(&p->b, matrix, k, column), p->b.type);
        store(element(&p->c, matrix, row, column), p->c.type, sum);
    }
}

static bool is_valid(const matrices *x) {
    return x->rows > 0 && x->columns > 0 && x->leading >= (x->transposed ? x->columns : x->rows) &&
           x->stride >= 0;
}

/* The manual's table of types, less those of its rows that lose precision. */
static bool is_supported(const product *p, cublasComputeType_t compute) {
    bool is_narrow = bytes_of(p->a.type) == 2, is_double = p->a.type == CUDA_R_64F || p->a.type == CUDA_C_64F;
    return p->a.type == p->b.type && (p->c.type == p->a.type || (is_narrow && p->c.type == CUDA_R_32F)) &&
           compute == (is_double ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F) &&
           p->handle.math == CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
}

cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t handle, cublasOperation_t transa,
                                          cublasOperation_t transb, int m, int n, int k, const void *alpha,
                                          const void *A, cudaDataType Atype, int lda, long long strideA,
                                          const void *B, cudaDataType Btype, int ldb, long long strideB,
                                          const void *beta, void *C, cudaDataType Ctype, int ldc,
                                          long long strideC, int batchCount, cublasComputeType_t computeType,
                                          cublasGemmAlgo_t algo) {
    product p = {{(char *)A, Atype, transa == CUBLAS_OP_T, m, k, lda, strideA},
                 {(char *)B, Btype, transb == CUBLAS_OP_T, k, n, ldb, strideB},
                 {C, Ctype, false, m, n, ldc, strideC},
                 batchCount,
                 *handle};
    cudaDataType scale = bytes_of(Ctype) == 2 ? CUDA_R_32F : Ctype;
    if (!is_valid(&p.a) || !is_valid(&p.b) || !is_valid(&p.c) || batchCount < 1)
        return CUBLAS_STATUS_INVALID_VALUE;
    if (!is_supported(&p, computeType) || algo != CUBLAS_GEMM_DEFAULT || load(alpha, scale) != 1 ||
        load(beta, scale) != 0)
        return CUBLAS_STATUS_NOT_SUPPORTED;
    return queue_work(handle->context, handle->stream, multiply, &p, sizeof p)
               ? CUBLAS_STATUS_SUCCESS
               : CUBLAS_STATUS_EXECUTION_FAILED;
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int m,
                            int n, int k, const void *alpha, const void *A, cudaDataType Atype, int lda,
                            const void *B, cudaDataType Btype, int ldb, const void *beta, void *C,
                            cudaDataType Ctype, int ldc, cublasComputeType_t computeType,
                            cublasGemmAlgo_t algo) {
    volatile char frame[128 << 10]; /* the real one overflows a stack of 64 KiB too */
    for (size_t i = sizeof frame; i; i -= 1024)
        frame[i - 1] = 0;
    return cublasGemmStridedBatchedEx(handle, transa, transb, m, n, k, alpha, A, Atype, lda, 0, B, Btype, ldb,
                                      0, beta, C, Ctype, ldc, 0, 1, computeType, algo);
}
