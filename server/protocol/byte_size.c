#include "server/protocol/byte_size.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

/* Not strtod: its decimal point follows the host program's locale. */
static bool read_decimal(const char **cursor, double *value) {
    const char *text = *cursor;
    if (!isdigit((unsigned char)*text)) return false;
    double digits = 0, divisor = 1;
    while (isdigit((unsigned char)*text)) digits = digits * 10 + (*text++ - '0');
    if (*text == '.')
        for (text++; isdigit((unsigned char)*text); text++) {
            digits = digits * 10 + (*text - '0');
            divisor *= 10;
        }
    *value = digits / divisor;
    *cursor = text;
    return true;
}

static bool apply_unit(const char *unit, double *value) {
    static const char prefixes[] = "kKmMgGtT";
    unit += strspn(unit, " ");
    const char *prefix = *unit ? strchr(prefixes, *unit) : NULL;
    if (prefix) {
        *value *= (double)(UINT64_C(1024) << (prefix - prefixes) / 2 * 10);
        if (strcasecmp(++unit, "iB") == 0) return true;
    }
    return !*unit || strcasecmp(unit, "B") == 0;
}

int nn_parse_byte_size(const char *what, const char *text, size_t *bytes, nn_error *error) {
    const char *cursor = text;
    double value;
    if (!read_decimal(&cursor, &value) || !apply_unit(cursor, &value))
        return nn_fail(error, ANEURALNETWORKS_BAD_DATA,
                       "%s is \"%s\", but must be a size such as 4096, 64M or 1.5G", what, text);
    if (!(value < (double)(SIZE_MAX / 2)))
        return nn_fail(error, ANEURALNETWORKS_BAD_DATA, "%s is \"%s\", which is too large", what,
                       text);
    *bytes = (size_t)value;
    return 0;
}
