/* Lists of numbers as arguments. */
#pragma once

#include <stdint.h>

/* Stands for a count and an array. */
#define INTS(...) (int)(sizeof((int32_t[]){__VA_ARGS__}) / sizeof(int32_t)), ((const int32_t[]){__VA_ARGS__})
