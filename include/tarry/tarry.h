/* Tarry, a lazy array engine. This header includes all the others.
 *
 * Rules that hold for every call:
 * - A function that returns a pointer returns NULL on failure. A NULL handle never means "omitted": given
 *   one, a function fails and keeps the earlier error, so a pipeline is checked once, at its end.
 * - A failed call changes nothing, unless the device fails in the middle of a write, which leaves that
 *   destination unspecified.
 * - Each returned array is the caller's to release, unless it is const. Only tarry_replace and
 *   tarry_scope_return take over an argument.
 * - An array that is used after its release, or released again, is an error that names the call. That is
 * certain for the next 4,096 releases, after which its address may be a new array's.
 * - Any function may be called from any thread, though not from a CUDA stream callback. Only writing to or
 *   releasing a handle while another thread uses that same handle is the caller's fault. */
#ifndef TARRY_H
#define TARRY_H

#include <tarry/array.h>
#include <tarry/chain.h>
#include <tarry/compile.h>
#include <tarry/create.h>
#include <tarry/custom.h>
#include <tarry/device.h>
#include <tarry/dlpack.h>
#include <tarry/dtype.h>
#include <tarry/elementwise.h>
#include <tarry/fft.h>
#include <tarry/function.h>
#include <tarry/inspect.h>
#include <tarry/interrupt.h>
#include <tarry/linalg.h>
#include <tarry/lists.h>
#include <tarry/memory.h>
#include <tarry/module.h>
#include <tarry/npy.h>
#include <tarry/outside.h>
#include <tarry/product.h>
#include <tarry/random.h>
#include <tarry/read.h>
#include <tarry/reduce.h>
#include <tarry/scan.h>
#include <tarry/scatter.h>
#include <tarry/select.h>
#include <tarry/sort.h>
#include <tarry/status.h>
#include <tarry/stream.h>
#include <tarry/take.h>
#include <tarry/transfer.h>
#include <tarry/version.h>
#include <tarry/view.h>
#include <tarry/write.h>

#endif
