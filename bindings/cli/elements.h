/* Element types as NumPy describes them, and the numbers in them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct cli_element {
    const char *name;
    char kind; /* 'f', 'i', 'u' or 'b'. */
    uint8_t size;
} cli_element;

/* NULL if there is none. */
const cli_element *cli_find_element(char kind, size_t size);
/* That of an NNAPI type; NULL if it holds no numbers. */
const cli_element *cli_element_of(int32_t operand_type);
/* What a .npy file calls it. NumPy has no BF16, so its bits travel as uint16. */
const cli_element *cli_numpy_element(const cli_element *element);

double cli_lowest(const cli_element *element);
double cli_highest(const cli_element *element);

double cli_load(const cli_element *element, const void *data, size_t index);
/* For the types of tensors. An integer is rounded and saturated. */
void cli_store(const cli_element *element, void *data, size_t index, double value);
