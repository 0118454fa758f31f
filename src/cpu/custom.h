/* Running custom operations through their host functions. */
#pragma once

#include "cpu/machine.h"

/* Keeps the values that call `number` reads in their registers until it has run. */
void custom_link(step_list *list, const program *p, int number);

/* The call's value over a block. Once a host function has failed, no other is called, and values are 0. */
lanes custom_compute(const machine *m, const block *b, int number);

/* Whether all of a program's host functions may be called on several threads at once. */
bool custom_allow_threads(const program *p);

/* The first failure among the threads that run a program. */
typedef struct host_failure {
    _Atomic(const tarry_custom *) culprit;
    int result;
} host_failure;

/* Records it as the calling thread's error, if there was one. */
tarry_status custom_status(const host_failure *failure);
