/* Exporting and importing DLPack tensors. */
#include <stdlib.h>
#include <string.h>

#include "array/handle.h"
#include "array/outside.h"
#include "execute/execute.h"
#include "interop/dlpack_abi.h"

static uint8_t code_of(tarry_dtype dtype) {
    static const uint8_t by_kind[] = {[TARRY_KIND_BOOL] = DLPACK_BOOL,
                                      [TARRY_KIND_SIGNED] = DLPACK_INT,
                                      [TARRY_KIND_UNSIGNED] = DLPACK_UINT,
                                      [TARRY_KIND_FLOAT] = DLPACK_FLOAT,
                                      [TARRY_KIND_COMPLEX] = DLPACK_COMPLEX};
    switch (dtype) {
    case TARRY_BFLOAT16: return DLPACK_BFLOAT;
    case TARRY_FLOAT8_E4M3FN: return DLPACK_FLOAT8_E4M3FN;
    case TARRY_FLOAT8_E5M2: return DLPACK_FLOAT8_E5M2;
    default: return by_kind[dtypes[dtype].kind];
    }
}

static tarry_dtype dtype_of(const dlpack_tensor *t) {
    for (tarry_dtype dtype = 0; t->lanes == 1 && dtype < DTYPE_COUNT; dtype++)
        if (code_of(dtype) == t->code && 8 * dtypes[dtype].size == t->bits)
            return dtype;
    error_record(TARRY_ERROR_DTYPE, "no dtype has DLPack's type code %d with %d bits and %d lanes", t->code,
                 t->bits, t->lanes);
    return DTYPE_NONE;
}

static void name_device(const tarry_device *device, int32_t *type, int32_t *number) {
    *type = !device->gpu                                    ? DLPACK_CPU
            : strcmp(device->gpu->driver->name, "hip") == 0 ? DLPACK_ROCM
                                                            : DLPACK_CUDA;
    *number = device->gpu ? device->gpu->device.ordinal : 0;
}

static tarry_device *find_device(int32_t type, int32_t number) {
    if (type == DLPACK_CPU || type == DLPACK_CUDA_HOST || type == DLPACK_ROCM_HOST)
        return &device_cpu;
    if (type == DLPACK_CUDA || type == DLPACK_CUDA_MANAGED)
        return device_gpu_of(cuda_load, number);
    if (type == DLPACK_ROCM)
        return device_gpu_of(hip_load, number);
    return fail_null(TARRY_ERROR_DEVICE, "DLPack's device type %d is not one that Tarry runs on", (int)type);
}

tarry_status tarry_device_to_dlpack(const tarry_device *device, int32_t *type, int32_t *number) {
    if (!error_enter_with(__func__, device, "the device"))
        return error_status();
    if (!type || !number)
        return fail(TARRY_ERROR_ARGUMENT, "the place for the %s is NULL", type ? "number" : "type");
    name_device(device, type, number);
    return TARRY_OK;
}

tarry_device *tarry_device_from_dlpack(int32_t type, int32_t number) {
    error_enter(__func__);
    return find_device(type, number);
}

static tarry_status check_stream(const tarry_stream *stream, const tarry_device *device) {
    return stream->device == device
               ? TARRY_OK
               : fail(TARRY_ERROR_ARGUMENT, "the stream is on %s, but the array is on %s",
                      stream->device->name, device->name);
}

typedef struct exported {
    dlpack_versioned versioned;
    dlpack_unversioned unversioned;
    tarry_array *owner;
    int64_t shape[TARRY_MAX_RANK], strides[TARRY_MAX_RANK];
} exported;

static void end_export(exported *e) {
    tarry_release(e->owner);
    free(e);
}

static void delete_versioned(dlpack_versioned *self) { end_export(self->manager); }
static void delete_unversioned(dlpack_unversioned *self) { end_export(self->manager); }

/* Consumers take neither negative strides nor broadcasts. */
static bool has_awkward_strides(const node *n) {
    for (int axis = 0; n->kind == NODE_STORED && axis < n->rank; axis++)
        if (n->shape[axis] > 1 && n->strides[axis] <= 0)
            return true;
    return false;
}

/* A second handle on x's memory, whatever that comes to hold. */
static tarry_array *second_anchor(const tarry_array *x) {
    tarry_array *owner = handle_new(handle_value(x));
    if (owner) {
        owner->node->anchored = x->node->anchored;
        owner->sharing = x->sharing;
        owner->wrapped = x->wrapped && x->wrapped->deletion ? storage_retain(x->wrapped) : NULL;
    }
    return owner;
}

static tarry_array *own_for_reading(const tarry_array *x, tarry_stream *stream, uint64_t *flags) {
    bool copies = has_awkward_strides(x->node);
    *flags = DLPACK_READ_ONLY | (copies ? DLPACK_IS_COPIED : 0);
    tarry_array *owner = copies ? handle_new(node_copy(handle_value(x))) : second_anchor(x);
    if (!owner || outside_expose(owner, stream)) {
        handle_free(owner);
        return NULL;
    }
    /* The consumer's work may still be queued when it lets go. */
    if (x->device->gpu && !owner->sharing && owner->node->size)
        owner->node->storage->frozen = true;
    return owner;
}

static tarry_array *own_for_writing(tarry_array *x, tarry_stream *stream) {
    if (outside_check_writable(x))
        return NULL;
    if (has_awkward_strides(x->node)) {
        if (x->sharing)
            return fail_null(TARRY_ERROR_ARGUMENT,
                             "the array must keep its strides, %s, which cannot be exported for writing",
                             shape_text(x->rank, x->node->strides).text);
        node *dense = node_copy(node_hold(x->node));
        if (!dense)
            return NULL;
        handle_set_node(x, dense);
    }
    return outside_share(x, stream) ? NULL : second_anchor(x);
}

static exported *export_array(tarry_array *x, bool read_only, tarry_stream *stream) {
    if (!x->device)
        return fail_null(TARRY_ERROR_ARGUMENT, "a weak scalar cannot be exported; copy it first");
    exported *e = check_stream(stream, x->device) || execute_store(x->node) ? NULL : error_malloc(sizeof *e);
    uint64_t flags = 0;
    if (!e || !(e->owner = read_only ? own_for_reading(x, stream, &flags) : own_for_writing(x, stream))) {
        free(e);
        return NULL;
    }
    memcpy(e->shape, x->shape, x->rank * sizeof(int64_t));
    dlpack_tensor t = {.data = outside_layout(e->owner, e->strides),
                       .rank = x->rank,
                       .code = code_of(x->dtype),
                       .bits = (uint8_t)(8 * dtypes[x->dtype].size),
                       .lanes = 1,
                       .shape = e->shape,
                       .strides = e->strides};
    name_device(x->device, &t.device_type, &t.device_number);
    e->versioned = (dlpack_versioned){DLPACK_MAJOR, DLPACK_MINOR, e, delete_versioned, flags, t};
    e->unversioned = (dlpack_unversioned){t, e, delete_unversioned};
    return e;
}

static exported *record_export(const char *function, tarry_array *x, bool read_only, tarry_stream *stream) {
    if (!error_enter_with(function, stream, "the stream") ||
        !call_begin(function, 1, (const tarry_array *[]){x}))
        return NULL;
    exported *e = export_array(x, read_only, stream);
    call_status(TARRY_OK);
    return e;
}

dlpack_versioned *tarry_to_dlpack(tarry_array *x, bool read_only, tarry_stream *stream) {
    exported *e = record_export(__func__, x, read_only, stream);
    return e ? &e->versioned : NULL;
}

dlpack_unversioned *tarry_to_dlpack_unversioned(tarry_array *x, tarry_stream *stream) {
    exported *e = record_export(__func__, x, false, stream);
    return e ? &e->unversioned : NULL;
}

static void release_versioned(void *tensor) {
    dlpack_versioned *t = tensor;
    if (t->deleter)
        t->deleter(t);
}

static void release_unversioned(void *tensor) {
    dlpack_unversioned *t = tensor;
    if (t->deleter)
        t->deleter(t);
}

/* Managed memory belongs to no one GPU, and the specification gives it the number 0 wherever it is used. */
static tarry_device *importing_device(const dlpack_tensor *t, const tarry_stream *stream) {
    tarry_device *named = find_device(t->device_type, t->device_number);
    if (!named || !named->gpu)
        return named;
    if (t->device_type == DLPACK_CUDA_MANAGED && stream->device->gpu)
        return stream->device;
    return check_stream(stream, named) ? NULL : named;
}

static tarry_array *import_tensor(const char *function, const dlpack_tensor *t, wrapping w,
                                  tarry_stream *stream) {
    if ((w.dtype = dtype_of(t)) == DTYPE_NONE || !(w.device = importing_device(t, stream)))
        return NULL;
    w.data = t->data ? (char *)t->data + t->byte_offset : NULL;
    w.rank = t->rank;
    w.shape = t->shape;
    w.strides = t->strides;
    call_begin(function, 0, NULL);
    tarry_array *x = outside_wrap(&w, stream);
    call_status(TARRY_OK);
    return x;
}

static bool can_import(const char *function, const void *tensor, const tarry_stream *stream) {
    return error_enter_with(function, tensor, "the tensor") &&
           error_enter_with(function, stream, "the stream");
}

tarry_array *tarry_from_dlpack(dlpack_versioned *tensor, tarry_stream *stream) {
    if (!can_import(__func__, tensor, stream))
        return NULL;
    if (tensor->major != DLPACK_MAJOR)
        return fail_null(TARRY_ERROR_FORMAT, "the tensor has DLPack version %u.%u, and Tarry knows %d.x",
                         (unsigned)tensor->major, (unsigned)tensor->minor, DLPACK_MAJOR);
    const wrapping w = {
        .read_only = tensor->flags & DLPACK_READ_ONLY, .deleter = release_versioned, .context = tensor};
    return import_tensor(__func__, &tensor->tensor, w, stream);
}

tarry_array *tarry_from_dlpack_unversioned(dlpack_unversioned *tensor, tarry_stream *stream) {
    if (!can_import(__func__, tensor, stream))
        return NULL;
    return import_tensor(__func__, &tensor->tensor,
                         (wrapping){.deleter = release_unversioned, .context = tensor}, stream);
}
