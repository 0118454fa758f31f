-- A LuaJIT binding. Its functions and dtypes come from the library's own tables, when it is loaded.
-- TARRY_LIBRARY names libtarry.so if the system's loader would not find it.
local ffi = require("ffi")

ffi.cdef([[
typedef struct tarry_array tarry_array;

const char *tarry_last_error(void);
int32_t tarry_last_status(void);
void tarry_release(tarry_array *x);
void tarry_free_text(char *text);

int tarry_dtype_count(void);
const char *tarry_dtype_name(int32_t dtype);
int tarry_op_count(void);
const char *tarry_op_name(int32_t op);
int tarry_op_arity(int32_t op);
tarry_array *tarry_apply(int32_t op, int count, const tarry_array *const *operands);
int tarry_reduction_count(void);
const char *tarry_reduction_name(int32_t reduction);
tarry_array *tarry_reduce(int32_t reduction, const tarry_array *x, int count, const int64_t *axes, bool keepdims);

tarry_array *tarry_bool(bool value);
tarry_array *tarry_int(int64_t value);
tarry_array *tarry_float(double value);
tarry_array *tarry_from_host(const void *data, int32_t dtype, int rank, const int64_t *shape);
tarry_array *tarry_cast(const tarry_array *x, int32_t to);
tarry_array *tarry_reshape(const tarry_array *x, int rank, const int64_t *shape);

int tarry_rank(const tarry_array *x);
const int64_t *tarry_shape(const tarry_array *x);
int64_t tarry_size(const tarry_array *x);
int32_t tarry_dtype_of(const tarry_array *x);
int32_t tarry_eval(const tarry_array *x);
int32_t tarry_to_host(const tarry_array *x, int32_t as, void *out, size_t out_bytes);
char *tarry_to_string(const tarry_array *x);
]])

local C = ffi.load(os.getenv("TARRY_LIBRARY") or "libtarry.so.1")
local OK, ERROR_MEMORY, ALL_AXES = 0, 6, -1
local Handle = ffi.typeof("tarry_array *")

local tarry = {}

local function failed(result)
    if type(result) == "number" then
        return result ~= OK
    end
    return result == nil
end

-- Calls a function that returns a pointer or a status, and raises its error. LuaJIT forbids a callback from
-- compiled code, so there is no out-of-memory hook. A failed call changes nothing, and can be made again.
local function call(c_function, ...)
    local result = c_function(...)
    if failed(result) and C.tarry_last_status() == ERROR_MEMORY then
        collectgarbage()
        result = c_function(...)
    end
    if failed(result) then
        error(ffi.string(C.tarry_last_error()), 0)
    end
    return result
end

-- Calls a function that returns an array, and gives the handle to the collector.
local function record(c_function, ...)
    return ffi.gc(call(c_function, ...), C.tarry_release)
end

-- Lua has one type of number, so a whole one counts as an integer.
local function operand(value)
    if type(value) == "number" then
        local whole = value % 1 == 0 and math.abs(value) <= 2 ^ 53 and 1 / value ~= -math.huge
        return record(whole and C.tarry_int or C.tarry_float, value)
    elseif type(value) == "boolean" then
        return record(C.tarry_bool, value)
    elseif not ffi.istype(Handle, value) then
        error("expected an array, a number or a boolean, not " .. type(value), 0)
    end
    return value
end

-- The collector does not see a pointer in C memory. Passing its handle here, later, keeps that alive until then.
local function keep_alive(_) end
jit.off(keep_alive)

-- A list as the two arguments that C takes: a count, and a pointer.
local function dims(list)
    return #list, ffi.new("int64_t[?]", #list, list)
end

local dtypes = {}
for dtype = 0, C.tarry_dtype_count() - 1 do
    dtypes[ffi.string(C.tarry_dtype_name(dtype))] = dtype
end

-- tarry.add(a, b), tarry.exp(x), tarry.where(condition, a, b) and the rest.
for op = 0, C.tarry_op_count() - 1 do
    local name, arity = ffi.string(C.tarry_op_name(op)), C.tarry_op_arity(op)
    tarry[name] = function(...)
        if select("#", ...) ~= arity then
            error(("%s takes %d operands, not %d"):format(name, arity, select("#", ...)), 0)
        end
        local operands = { ... }
        for i = 1, arity do
            operands[i] = operand(operands[i])
        end
        local result = record(C.tarry_apply, op, arity, ffi.new("const tarry_array *[?]", arity, operands))
        keep_alive(operands)
        return result
    end
end

-- tarry.sum(x, axes, keepdims), tarry.argmax(x) and the rest. Axes count from 0, and none means all.
for reduction = 0, C.tarry_reduction_count() - 1 do
    tarry[ffi.string(C.tarry_reduction_name(reduction))] = function(x, axes, keepdims)
        local count, list = ALL_AXES, nil
        if axes then
            count, list = dims(axes)
        end
        return record(C.tarry_reduce, reduction, x, count, list, keepdims or false)
    end
end

-- An array of one axis, from a list of numbers. The dtype is a name, by default "float64".
function tarry.array(numbers, dtype)
    local data = ffi.new("double[?]", #numbers, numbers)
    local x = record(C.tarry_from_host, data, dtypes.float64, dims({ #numbers }))
    return dtype and x:astype(dtype) or x
end

function tarry.astype(x, dtype)
    return record(C.tarry_cast, x, dtypes[dtype] or error(tostring(dtype) .. " is not a dtype", 0))
end

function tarry.reshape(x, shape)
    return record(C.tarry_reshape, x, dims(shape))
end

function tarry.dtype(x)
    return ffi.string(call(C.tarry_dtype_name, C.tarry_dtype_of(x)))
end

function tarry.shape(x)
    local shape = {}
    while #shape < C.tarry_rank(x) do
        shape[#shape + 1] = tonumber(C.tarry_shape(x)[#shape])
    end
    return shape
end

function tarry.eval(x)
    call(C.tarry_eval, x)
    return x
end

-- The elements as a flat list of numbers, in row-major order.
function tarry.tolist(x)
    local size = tonumber(C.tarry_size(operand(x)))
    local data, list = ffi.new("double[?]", size), {}
    call(C.tarry_to_host, x, dtypes.float64, data, ffi.sizeof(data))
    for i = 1, size do
        list[i] = data[i - 1]
    end
    return list
end

-- Lua turns the result of == and < into a boolean, so comparisons are methods: x:less(y).
ffi.metatype("tarry_array", {
    __index = tarry,
    __add = tarry.add,
    __sub = tarry.subtract,
    __mul = tarry.multiply,
    __div = tarry.divide,
    __mod = tarry.remainder,
    __pow = tarry.pow,
    __unm = function(x)
        return tarry.negative(x)
    end,
    __tostring = function(x)
        local text = call(C.tarry_to_string, x)
        local copy = ffi.string(text)
        C.tarry_free_text(text)
        return copy
    end,
})

return tarry
