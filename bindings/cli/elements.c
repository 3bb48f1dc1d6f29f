#include "bindings/cli/elements.h"

#include <math.h>
#include <nnapid.h>
#include <string.h>

#include "runtime/model/half.h"

static const cli_element elements[] = {
    {"float16", 'f', 2}, {"float32", 'f', 4}, {"float64", 'f', 8}, {"int8", 'i', 1},
    {"int16", 'i', 2},   {"int32", 'i', 4},   {"int64", 'i', 8},   {"uint8", 'u', 1},
    {"uint16", 'u', 2},  {"uint32", 'u', 4},  {"uint64", 'u', 8},  {"bool", 'b', 1},
};

static const cli_element bfloat = {"bfloat16", 'f', 2};

const cli_element *cli_find_element(char kind, size_t size) {
    for (size_t i = 0; i < sizeof elements / sizeof *elements; i++)
        if (elements[i].kind == kind && elements[i].size == size) return &elements[i];
    return NULL;
}

const cli_element *cli_element_of(int32_t operand_type) {
    switch (operand_type) {
    case ANEURALNETWORKS_FLOAT32:
    case ANEURALNETWORKS_TENSOR_FLOAT32: return cli_find_element('f', 4);
    case ANEURALNETWORKS_FLOAT16:
    case ANEURALNETWORKS_TENSOR_FLOAT16: return cli_find_element('f', 2);
    case NNAPID_TENSOR_FLOAT64: return cli_find_element('f', 8);
    case ANEURALNETWORKS_UINT32:
    case NNAPID_TENSOR_UINT32: return cli_find_element('u', 4);
    case NNAPID_TENSOR_UINT64: return cli_find_element('u', 8);
    case ANEURALNETWORKS_INT32:
    case ANEURALNETWORKS_TENSOR_INT32: return cli_find_element('i', 4);
    case NNAPID_TENSOR_INT64: return cli_find_element('i', 8);
    case ANEURALNETWORKS_BOOL:
    case ANEURALNETWORKS_TENSOR_BOOL8: return cli_find_element('b', 1);
    case NNAPID_TENSOR_BFLOAT16: return &bfloat;
    case NNAPID_TENSOR_UINT16:
    case ANEURALNETWORKS_TENSOR_QUANT16_ASYMM: return cli_find_element('u', 2);
    case NNAPID_TENSOR_INT16:
    case ANEURALNETWORKS_TENSOR_QUANT16_SYMM:
    case NNAPID_TENSOR_QUANT16_SYMM_PER_CHANNEL: return cli_find_element('i', 2);
    case NNAPID_TENSOR_UINT8:
    case ANEURALNETWORKS_TENSOR_QUANT8_ASYMM:
    case NNAPID_TENSOR_QUANT8_ASYMM_PER_CHANNEL: return cli_find_element('u', 1);
    case NNAPID_TENSOR_INT8:
    case ANEURALNETWORKS_TENSOR_QUANT8_ASYMM_SIGNED:
    case ANEURALNETWORKS_TENSOR_QUANT8_SYMM:
    case ANEURALNETWORKS_TENSOR_QUANT8_SYMM_PER_CHANNEL: return cli_find_element('i', 1);
    default: return NULL;
    }
}

const cli_element *cli_numpy_element(const cli_element *element) {
    return element == &bfloat ? cli_find_element('u', 2) : element;
}

double cli_lowest(const cli_element *element) {
    return element->kind == 'i' ? -ldexp(1, 8 * element->size - 1) : 0;
}

double cli_highest(const cli_element *element) {
    return element->kind == 'b' ? 1 : ldexp(1, 8 * element->size - (element->kind == 'i')) - 1;
}

typedef union number {
    uint16_t half;
    float single;
    double wide;
    uint64_t bits;
} number;

double cli_load(const cli_element *element, const void *data, size_t index) {
    number stored = {.bits = 0};
    memcpy(&stored, (const char *)data + index * element->size, element->size);
    uint64_t sign = UINT64_C(1) << (8 * element->size - 1);
    if (element == &bfloat) return nn_bfloat_to_float(stored.half);
    switch (element->kind) {
    case 'f':
        return element->size == 2   ? nn_half_to_float(stored.half)
               : element->size == 4 ? stored.single
                                    : stored.wide;
    case 'i': return (double)(int64_t)((stored.bits ^ sign) - sign);
    case 'u': return (double)stored.bits;
    default: return stored.bits != 0;
    }
}

static uint64_t round_to_integer(const cli_element *element, double value) {
    value = rint(fmax(value, cli_lowest(element)));
    if (value < cli_highest(element)) return value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
    return element->kind == 'b' ? 1
                                : UINT64_MAX >> (64 - 8 * element->size + (element->kind == 'i'));
}

void cli_store(const cli_element *element, void *data, size_t index, double value) {
    number stored;
    if (element->kind != 'f')
        stored.bits = round_to_integer(element, value);
    else if (element->size == 8)
        stored.wide = value;
    else if (element == &bfloat)
        stored.half = nn_bfloat_from_float(nn_round_to_odd(value));
    else if (element->size == 2)
        stored.half = nn_half_from_float(nn_round_to_odd(value));
    else
        stored.single = (float)value;
    memcpy((char *)data + index * element->size, &stored, element->size);
}
