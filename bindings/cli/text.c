#include "bindings/cli/text.h"

#include <iconv.h>
#include <string.h>

/* *first_fault is where the text's first undecodable byte stands, or SIZE_MAX. */
static char *decode(const char *encoding, cli_bytes bytes, size_t *first_fault) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if (converter == (iconv_t)-1) cli_fail("this system cannot decode %s", encoding);
    size_t room = 2 * bytes.size;
    char *from = (char *)bytes.data, *text = cli_allocate(room + 1, 1), *to = text;
    *first_fault = SIZE_MAX;
    while (iconv(converter, &from, &bytes.size, &to, &room) == (size_t)-1) {
        if (*first_fault == SIZE_MAX) *first_fault = (size_t)(to - text);
        *to++ = '?', room--, from++, bytes.size--;
    }
    iconv_close(converter);
    for (char *at = text; at < to; at++)
        if (((unsigned char)*at < ' ' && (!*at || !strchr("\t\r\n", *at))) || *at == 0x7F)
            *at = '?';
    *to = 0;
    return text;
}

char *cli_decode_file(const char *path, cli_bytes bytes) {
    if (cli_starts_with(bytes, "\xEF\xBB\xBF")) bytes = (cli_bytes){bytes.data + 3, bytes.size - 3};
    bool is_wide = cli_starts_with(bytes, "\xFF\xFE") || cli_starts_with(bytes, "\xFE\xFF");
    const char *encoding = is_wide ? "UTF-16" : "UTF-8";
    size_t fault, line = 1;
    char *text = decode(encoding, bytes, &fault);
    if (fault == SIZE_MAX) return text;
    for (size_t i = 0; i < fault; i++) line += text[i] == '\n';
    cli_fail("line %zu of %s is not %s, and its encoding cannot be told; save it as UTF-8", line,
             path, encoding);
}

char *cli_decode_string(const char *string) {
    size_t fault;
    return decode("UTF-8", (cli_bytes){(unsigned char *)string, strlen(string)}, &fault);
}
