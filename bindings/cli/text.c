#include "bindings/cli/text.h"

#include <iconv.h>
#include <stdlib.h>
#include <string.h>

/* `text` has room for three bytes for each of the input's. */
static bool convert(const char *encoding, cli_bytes bytes, char *text, size_t *length) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if (converter == (iconv_t)-1) return false;
    char *from = (char *)bytes.data, *to = text;
    size_t room = 3 * bytes.size;
    bool converted = iconv(converter, &from, &bytes.size, &to, &room) != (size_t)-1;
    iconv_close(converter);
    *length = (size_t)(to - text);
    return converted;
}

char *cli_decode_text(cli_bytes bytes) {
    if (cli_starts_with(bytes, "\xEF\xBB\xBF")) bytes = (cli_bytes){bytes.data + 3, bytes.size - 3};
    char *text = cli_allocate(3 * bytes.size + 1, 1);
    bool is_wide = cli_starts_with(bytes, "\xFF\xFE") || cli_starts_with(bytes, "\xFE\xFF");
    size_t length = 0;
    if (!convert(is_wide ? "UTF-16" : "UTF-8", bytes, text, &length) &&
        !convert("CP1252", bytes, text, &length))
        for (length = 0; length < bytes.size; length++)
            text[length] = (char)(bytes.data[length] < 0x80 ? bytes.data[length] : '?');
    for (size_t i = 0; i < length; i++)
        if (((unsigned char)text[i] < ' ' && (!text[i] || !strchr("\t\r\n", text[i]))) ||
            text[i] == 0x7F)
            text[i] = '?';
    text[length] = 0;
    return text;
}

char *cli_decode_string(const char *string) {
    return cli_decode_text((cli_bytes){(unsigned char *)string, strlen(string)});
}
