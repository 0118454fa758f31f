/* Devices, which the package knows by name; streams, which it holds as capsules; and counters. */
#include "core.h"

static PyObject *call_device(call *c, const tarry_device *device) {
    return call_end(c, device) ? PyUnicode_FromString(tarry_device_name(device)) : NULL;
}

static PyObject *call_number(call *c, int64_t number) {
    return call_end(c, number >= 0) ? PyLong_FromLongLong(number) : NULL;
}

FUNCTION(device_name) {
    tarry_device *device;
    BEGIN("Device", 0, "O&", parse_device, &device);
    return call_device(&c, device);
}

FUNCTION(current_device) {
    BEGIN("current_device", 0, "");
    return call_device(&c, tarry_current_device());
}

FUNCTION(gpu_names) {
    BEGIN("devices", 0, "");
    int count = tarry_gpu_count();
    PyObject *names = call_end(&c, count >= 0) ? PyTuple_New(count) : NULL;
    for (int number = 0; names && number < count; number++) {
        PyObject *name = call_begin(&c, "devices", 0, NULL, NULL) ? call_device(&c, tarry_gpu(number)) : NULL;
        if (!name || PyTuple_SetItem(names, number, name))
            Py_CLEAR(names);
    }
    return names;
}

FUNCTION(pointer_device) {
    unsigned long long address;
    BEGIN("asarray", 0, "K", &address);
    return call_device(&c, tarry_pointer_device(address_pointer(address)));
}

FUNCTION(device_from_dlpack) {
    int type, number;
    BEGIN("from_dlpack", 0, "ii", &type, &number);
    return call_device(&c, tarry_device_from_dlpack(type, number));
}

FUNCTION(device_to_dlpack) {
    tarry_device *device;
    int32_t type, number;
    BEGIN("__dlpack_device__", 0, "O&", parse_device, &device);
    bool known = call_end(&c, tarry_device_to_dlpack(device, &type, &number) == TARRY_OK);
    return known ? Py_BuildValue("ii", type, number) : NULL;
}

FUNCTION(device_model) {
    tarry_device *device;
    BEGIN("model", 0, "O&", parse_device, &device);
    const char *model = tarry_device_model(device);
    return call_end(&c, model) ? PyUnicode_FromString(model) : NULL;
}

FUNCTION(device_query) {
    tarry_device *device;
    tarry_device_property which;
    BEGIN("memory", 0, "O&i", parse_device, &device, &which);
    return call_number(&c, tarry_device_query(device, which));
}

FUNCTION(set_device) {
    tarry_device *device;
    BEGIN("set_device", 0, "O&", parse_device, &device);
    device_choose(device);
    return call_status(&c, TARRY_OK);
}

FUNCTION(reset_device) {
    BEGIN("reset_device", 0, "");
    device_choose(NULL);
    return call_status(&c, TARRY_OK);
}

FUNCTION(trim) {
    tarry_device *device;
    BEGIN("trim", 0, "O&", parse_device, &device);
    return call_status(&c, tarry_trim(device));
}

FUNCTION(set_memory_limit) {
    tarry_device *device;
    long long bytes;
    BEGIN("set_memory_limit", 0, "O&L", parse_device, &device, &bytes);
    return call_status(&c, tarry_set_memory_limit(device, bytes));
}

FUNCTION(synchronize) {
    BEGIN("synchronize", 0, "");
    return call_status(&c, tarry_synchronize());
}

FUNCTION(set_gpu_mode) {
    tarry_gpu_mode mode;
    BEGIN("set_gpu_mode", 0, "i", &mode);
    return call_status(&c, tarry_set_gpu_mode(mode));
}

FUNCTION(gpu_mode) {
    BEGIN("gpu_mode", 0, "");
    return call_number(&c, tarry_current_gpu_mode());
}

FUNCTION(prepare) {
    const char *architecture;
    BEGIN("prepare", 0, "z", &architecture);
    return call_status(&c, tarry_prepare(architecture));
}

FUNCTION(await_compiles) {
    BEGIN("await_compiles", 0, "");
    return call_status(&c, tarry_await_compiles());
}

FUNCTION(stat) {
    tarry_stat which;
    BEGIN("stats", 0, "i", &which);
    return call_number(&c, tarry_stats(which));
}

FUNCTION(reset_peak) {
    BEGIN("reset_peak", 0, "");
    tarry_reset_peak();
    return call_status(&c, TARRY_OK);
}

static void drop_stream(PyObject *capsule) {
    tarry_stream *stream;
    if (parse_stream(capsule, &stream))
        tarry_stream_release(stream);
}

static PyObject *call_stream(call *c, tarry_stream *stream) {
    PyObject *capsule = call_end(c, stream) ? PyCapsule_New(stream, STREAM_CAPSULE, drop_stream) : NULL;
    if (!capsule)
        tarry_stream_release(stream);
    return capsule;
}

FUNCTION(stream_create) {
    tarry_device *device;
    BEGIN("Stream", 0, "O&", parse_device, &device);
    return call_stream(&c, tarry_stream_create(device));
}

FUNCTION(stream_wrap) {
    tarry_device *device;
    unsigned long long native;
    BEGIN("wrap", 0, "O&K", parse_device, &device, &native);
    return call_stream(&c, tarry_stream_wrap(device, address_pointer(native)));
}

FUNCTION(current_stream) {
    tarry_device *device;
    BEGIN("current_stream", 0, "O&", parse_device, &device);
    return call_stream(&c, tarry_stream_retain(tarry_current_stream(device)));
}

FUNCTION(set_stream) {
    tarry_stream *stream;
    BEGIN("set_stream", 0, "O&", parse_stream, &stream);
    return call_status(&c, tarry_set_stream(stream));
}

FUNCTION(stream_native) {
    tarry_stream *stream;
    void *native;
    BEGIN("native", 0, "O&", parse_stream, &stream);
    return call_end(&c, tarry_stream_native(stream, &native) == TARRY_OK) ? PyLong_FromVoidPtr(native) : NULL;
}

FUNCTION(stream_synchronize) {
    tarry_stream *stream;
    BEGIN("synchronize", 0, "O&", parse_stream, &stream);
    return call_status(&c, tarry_stream_synchronize(stream));
}

FUNCTION(stream_wait) {
    tarry_stream *stream, *other;
    BEGIN("wait", 0, "O&O&", parse_stream, &stream, parse_stream, &other);
    return call_status(&c, tarry_stream_wait_stream(stream, other));
}

PyMethodDef device_functions[] = {
    FUNCTION_ROW(device_name),
    FUNCTION_ROW(current_device),
    FUNCTION_ROW(gpu_names),
    FUNCTION_ROW(pointer_device),
    FUNCTION_ROW(device_from_dlpack),
    FUNCTION_ROW(device_to_dlpack),
    FUNCTION_ROW(device_model),
    FUNCTION_ROW(device_query),
    FUNCTION_ROW(set_device),
    FUNCTION_ROW(reset_device),
    FUNCTION_ROW(trim),
    FUNCTION_ROW(set_memory_limit),
    FUNCTION_ROW(synchronize),
    FUNCTION_ROW(stat),
    FUNCTION_ROW(reset_peak),
    FUNCTION_ROW(set_gpu_mode),
    FUNCTION_ROW(gpu_mode),
    FUNCTION_ROW(prepare),
    FUNCTION_ROW(await_compiles),
    FUNCTION_ROW(stream_create),
    FUNCTION_ROW(stream_wrap),
    FUNCTION_ROW(current_stream),
    FUNCTION_ROW(set_stream),
    FUNCTION_ROW(stream_native),
    FUNCTION_ROW(stream_synchronize),
    FUNCTION_ROW(stream_wait),
    {0},
};
