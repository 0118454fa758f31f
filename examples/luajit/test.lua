-- Tests the binding: luajit test.lua, in this folder.
local ffi = require("ffi")
local tarry = require("tarry")

ffi.cdef([[
int64_t tarry_stats(int32_t which);
void *tarry_current_device(void);
int32_t tarry_set_memory_limit(void *device, int64_t bytes);
]])
local C = ffi.load(os.getenv("TARRY_LIBRARY") or "libtarry.so.1")
local LAUNCHES, BYTES_IN_USE = 0, 4

local function stat(which)
    return tonumber(C.tarry_stats(which))
end

local function expect(found, expected)
    assert(found == expected, ("found %s, expected %s"):format(found, expected))
end

local function expect_list(found, expected)
    expect(table.concat(found, " "), table.concat(expected, " "))
end

local function expect_error(part, action, ...)
    local succeeded, message = pcall(action, ...)
    assert(not succeeded, "no error mentioned " .. part)
    assert(message:find(part, 1, true), message)
end

local function zeros(count)
    local list = {}
    for i = 1, count do
        list[i] = 0
    end
    return list
end

local function test(behaviour, body)
    collectgarbage()
    body()
    print("ok: " .. behaviour)
end

test("operators agree with Lua's, and fuse into one kernel", function()
    local function formula(x)
        return -((1 - x) * (x + 0.5) / 4) + x % 3
    end
    local x = tarry.array({ -4, 0, 2.5, 7 })
    local before = stat(LAUNCHES)
    local y = formula(x)
    expect(stat(LAUNCHES), before)
    y:eval()
    expect(stat(LAUNCHES), before + 1)
    expect_list(y:tolist(), { formula(-4), formula(0), formula(2.5), formula(7) })
end)

test("operations of each arity come from the library's table", function()
    local x = tarry.array({ 1, 4, 9 })
    expect_list(tarry.where(x:greater(2), x:sqrt(), -1):tolist(), { -1, 2, 3 })
    expect_list(tarry.copysign(x, -1 / math.huge):tolist(), { -1, -4, -9 })
end)

test("numbers take the array's dtype", function()
    local x = tarry.array({ 3, 16 }, "uint8")
    expect((x ^ 2):dtype(), "uint8")
    expect_list((x ^ 2):tolist(), { 9, 0 })
    expect((x * 0.5):dtype(), "float64")
end)

test("reductions take axes, and arrays print", function()
    local x = tarry.array({ 1, 2, 3, 4, 5, 6 }, "int32"):reshape({ 2, 3 })
    expect(tostring(x), "[[1 2 3]\n [4 5 6]]")
    expect_list(x:sum():tolist(), { 21 })
    expect_list(x:max({ 1 }):tolist(), { 3, 6 })
    expect_list(x:max({ 1 }, true):shape(), { 2, 1 })
end)

test("a mistake raises an error that names it", function()
    local x = tarry.array({ 1, 2, 3 }, "uint8")
    expect_error("(2,)", tarry.add, x, tarry.array({ 1, 2 }))
    expect_error("256", tarry.add, x, 256)
    expect_error("takes 2 operands, not 1", tarry.add, x)
    expect_error("not string", tarry.add, x, "one")
    expect_error("not nil", tarry.add, x, nil)
    expect_error("float128 is not a dtype", tarry.astype, x, "float128")
end)

test("the collector releases an array once no expression needs it", function()
    local before = stat(BYTES_IN_USE)
    local held = { tarry.array(zeros(4096)) + 1 }
    collectgarbage()
    assert(stat(BYTES_IN_USE) >= before + 8 * 4096)
    expect(held[1]:tolist()[4096], 1)
    held[1] = nil
    collectgarbage()
    expect(stat(BYTES_IN_USE), before)
end)

test("scalars outlive the call that takes them, however eager the collector", function()
    local pause, multiplier = collectgarbage("setpause", 0), collectgarbage("setstepmul", 0)
    local x = tarry.array({ 0, 10 })
    for _ = 1, 300 do
        expect(tarry.clip(x, 2, 7):dtype(), "float64")
    end
    expect_list(tarry.clip(x, 2, 7):tolist(), { 2, 7 })
    collectgarbage("setpause", pause)
    collectgarbage("setstepmul", multiplier)
end)

test("running out of memory runs the collector, and fails only if that is not enough", function()
    local numbers = zeros(4096)
    expect(C.tarry_set_memory_limit(C.tarry_current_device(), stat(BYTES_IN_USE) + 4 * 8 * 4096), 0)
    for _ = 1, 20 do
        collectgarbage("stop")
        tarry.array(numbers)
    end
    expect_error("memory", tarry.array, zeros(5 * 4096))
end)
