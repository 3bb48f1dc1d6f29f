/* Writes that spare the pages which would not change. The unused part of a cache is zeros that
 * nobody has written, and so takes no memory. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

bool nn_is_all_zeros(const unsigned char *bytes, size_t length);
/* The two must not overlap. */
void nn_copy_sparingly(unsigned char *to, const unsigned char *from, size_t length);
void nn_clear_sparingly(unsigned char *bytes, size_t length);
