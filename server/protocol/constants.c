#include "server/protocol/constants.h"

#include <xxhash.h>

nn_constant_offer nn_offer_of(const void *data, size_t size) {
    size_t length = size < NN_SAMPLE_BYTES ? size : NN_SAMPLE_BYTES;
    return (nn_constant_offer){size, XXH3_64bits((const char *)data + (size - length) / 2, length)};
}
