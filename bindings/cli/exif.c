#include "bindings/cli/exif.h"

#include <libexif/exif-data.h>
#include <stdlib.h>
#include <string.h>

static const char EXIF_MARK[6] = "Exif";

/* Empty past the end. */
static cli_bytes from(cli_bytes bytes, size_t position) {
    if (position > bytes.size) position = bytes.size;
    return (cli_bytes){bytes.data + position, bytes.size - position};
}

/* Big-endian, and 0 past the end. */
static size_t read_number(cli_bytes bytes, size_t position, size_t size) {
    size_t number = 0;
    for (size_t i = 0; i < size && position + size <= bytes.size; i++)
        number = number << 8 | bytes.data[position + i];
    return number;
}

/* A segment is a marker, a length that counts itself, and data; padding may come before it.
 * libexif's own search gives up at kinds of segment that it does not know. */
static cli_bytes find_in_jpeg(cli_bytes file) {
    enum { FIRST_MARKER = 0xFFC0, PIXELS = 0xFFDA, APPLICATION_1 = 0xFFE1, FILL = 0xFFFF };
    cli_bytes rest = from(file, 2);
    for (size_t marker; rest.size && (marker = read_number(rest, 0, 2)) != PIXELS;) {
        if (marker == APPLICATION_1 && cli_starts_with(from(rest, 4), EXIF_MARK))
            return from(rest, 4 + sizeof EXIF_MARK);
        rest =
            from(rest, marker < FIRST_MARKER || marker == FILL ? 1 : 2 + read_number(rest, 2, 2));
    }
    return from(rest, rest.size);
}

/* A chunk is a length, a name, data and a checksum. Some writers keep JPEG's mark in the data. */
static cli_bytes find_in_png(cli_bytes file) {
    cli_bytes rest = from(file, 8);
    while (rest.size && !cli_starts_with(from(rest, 4), "eXIf"))
        rest = from(rest, 12 + read_number(rest, 0, 4));
    return from(rest, cli_starts_with(from(rest, 8), EXIF_MARK) ? 8 + sizeof EXIF_MARK : 8);
}

size_t cli_find_orientation(cli_bytes file) {
    enum { LARGEST_BLOCK = 1 << 16 };
    cli_bytes tags = cli_starts_with(file, "\x89PNG") ? find_in_png(file) : find_in_jpeg(file);
    size_t size = tags.size < LARGEST_BLOCK ? tags.size : LARGEST_BLOCK;
    unsigned char *block = cli_allocate(sizeof EXIF_MARK + size, 1);
    memcpy(mempcpy(block, EXIF_MARK, sizeof EXIF_MARK), tags.data, size);
    ExifData *exif = exif_data_new_from_data(block, (unsigned)(sizeof EXIF_MARK + size));
    if (!exif) cli_fail("out of memory");
    const ExifEntry *entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    size_t orientation =
        entry && entry->size >= 2 ? exif_get_short(entry->data, exif_data_get_byte_order(exif)) : 1;
    exif_data_unref(exif);
    free(block);
    return orientation;
}
