/* For files that are compiled once for each vector width, which VECTORS names. */
#pragma once

#include "cpu/loops.h"
#include "scalar/types.h"

#define FOR_THIS_WIDTH(name) PASTE(name##_, VECTORS)

/* Stands before a loop in which no iteration reads what another writes. Clang tests for that at run time. */
#ifdef __clang__
#define INDEPENDENT
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif
