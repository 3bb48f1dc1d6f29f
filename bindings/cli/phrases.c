#include "bindings/cli/phrases.h"

#include <stdio.h>

cli_phrase cli_shape_text(uint32_t rank, const uint32_t *dimensions) {
    cli_phrase phrase = {"["};
    size_t used = 1;
    for (uint32_t i = 0; i < rank && used + 16 < sizeof phrase.text; i++)
        used += (size_t)sprintf(phrase.text + used, "%s%u", i ? ", " : "", dimensions[i]);
    phrase.text[used] = ']';
    return phrase;
}

cli_phrase cli_json_shape_text(json_object *shape) {
    uint32_t dimensions[16], rank = 0;
    for (; rank < cli_length(shape) && rank < CLI_COUNT(dimensions); rank++)
        dimensions[rank] = (uint32_t)json_object_get_int64(json_object_array_get_idx(shape, rank));
    return cli_shape_text(rank, dimensions);
}

cli_phrase cli_size_text(double bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < CLI_COUNT(units); unit++) bytes /= 1024;
    cli_phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.*f %s", unit ? 1 : 0, bytes, units[unit]);
    return phrase;
}
