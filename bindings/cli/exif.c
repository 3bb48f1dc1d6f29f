#include "bindings/cli/exif.h"

/* Empty past the end. */
static cli_bytes from(cli_bytes bytes, size_t position) {
    if (position > bytes.size) position = bytes.size;
    return (cli_bytes){bytes.data + position, bytes.size - position};
}

/* 0 past the end. */
static size_t read_number(cli_bytes bytes, size_t position, size_t size, bool is_big_endian) {
    size_t number = 0;
    for (size_t i = 0; i < size && position + size <= bytes.size; i++)
        number = number << 8 | bytes.data[position + (is_big_endian ? i : size - 1 - i)];
    return number;
}

/* A segment is a marker, a length that counts itself, and data. */
static cli_bytes find_in_jpeg(cli_bytes file) {
    cli_bytes rest = from(file, 2);
    for (; rest.size; rest = from(rest, 2 + read_number(rest, 2, 2, true))) {
        if (cli_starts_with(rest, "\xFF\xDA")) return from(rest, rest.size); /* The pixels. */
        if (cli_starts_with(rest, "\xFF\xE1") && cli_starts_with(from(rest, 4), "Exif")) break;
    }
    return from(rest, 10);
}

/* A chunk is a length, a name, data and a checksum. */
static cli_bytes find_in_png(cli_bytes file) {
    cli_bytes rest = from(file, 8);
    while (rest.size && !cli_starts_with(from(rest, 4), "eXIf"))
        rest = from(rest, 12 + read_number(rest, 0, 4, true));
    return from(rest, 8);
}

size_t cli_find_orientation(cli_bytes file) {
    enum { ORIENTATION_TAG = 0x112, ENTRY_SIZE = 12 };
    cli_bytes tiff = cli_starts_with(file, "\x89PNG") ? find_in_png(file) : find_in_jpeg(file);
    bool big = cli_starts_with(tiff, "MM");
    size_t directory = read_number(tiff, 4, 4, big), entry = directory + 2;
    for (size_t left = read_number(tiff, directory, 2, big); left; left--, entry += ENTRY_SIZE)
        if (read_number(tiff, entry, 2, big) == ORIENTATION_TAG)
            return read_number(tiff, entry + 8, 2, big);
    return 1;
}
