/* Running custom operations through their host functions. */
#pragma once

#include "cpu/steps.h"

/* Keeps the values that call `number` reads in their registers until it has run. */
void custom_link(step_list *list, const program *p, int number);

/* The call's value over a block. Once a host function has failed, no other is called, and values are 0. */
lanes custom_compute(const machine *m, const block *b, int number);

/* Runs a program that has custom operations, on no more threads than they allow. */
tarry_status custom_run(program *p, int threads, tarry_status (*run)(program *, int threads));
