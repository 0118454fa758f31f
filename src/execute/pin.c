/* Leaving the graph's lock for the time that work takes to queue. */
#include "execute/execute.h"

tarry_status execute_pinned(int count, const storage_use *uses, tarry_status (*task)(void *), void *context) {
    for (int i = 0; i < count; i++) {
        if (uses[i].storage) {
            storage_add_pins(storage_retain(uses[i].storage), 1);
            region_activate(uses[i].storage);
        }
    }
    lock_drop(LOCK_GRAPH);
    tarry_status status = task(context);
    lock_take(LOCK_GRAPH);
    for (int i = 0; i < count; i++) {
        if (uses[i].storage && storage_add_pins(uses[i].storage, -1) == 0)
            lock_wake(LOCK_GRAPH);
        storage_release(uses[i].storage);
    }
    return status;
}

tarry_status execute_relieve(bool *exhausted) {
    lock_drop(LOCK_GRAPH);
    tarry_status status = memory_relieve(exhausted);
    lock_take(LOCK_GRAPH);
    return status;
}
