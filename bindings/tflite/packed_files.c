#include "bindings/tflite/packed_files.h"

#include <minizip/unzip.h>
#include <string.h>

enum { LARGEST_TEXT = 64 << 20, CASE_SENSITIVE = 1, DIRECTORY_ENTRY_BYTES = 46 };

static voidpf open_bytes(voidpf unused, const void *bytes, int mode) {
    (void)unused, (void)mode;
    const fb_bytes *file = bytes;
    return fmemopen((void *)file->data, file->size, "rb");
}

typedef struct unpacking {
    const fb_bytes *file;
    const char *name;
    unzFile archive;
    char *text;
} unpacking;

static void unpack(void *context) {
    unpacking *self = context;
    nb_session *session = self->file->session;
    unz_global_info64 archive = {0};
    unz_file_info64 entry;
    /* Each search reads the whole directory. */
    unzGetGlobalInfo64(self->archive, &archive);
    nb_charge(session, archive.number_entry, DIRECTORY_ENTRY_BYTES);
    if (unzLocateFile(self->archive, self->name, CASE_SENSITIVE) != UNZ_OK ||
        unzGetCurrentFileInfo64(self->archive, &entry, NULL, 0, NULL, 0, NULL, 0) != UNZ_OK)
        nb_refuse(session, "it names \"%.100s\", which is not packed in the file", self->name);
    if (entry.uncompressed_size > LARGEST_TEXT)
        nb_refuse(session, "\"%.100s\" is larger than %d MiB", self->name, LARGEST_TEXT >> 20);
    int size = (int)entry.uncompressed_size;
    self->text = nb_allocate(session, (size_t)size + 1, 1);
    /* Closing compares the checksum. */
    if (unzOpenCurrentFile(self->archive) != UNZ_OK ||
        unzReadCurrentFile(self->archive, self->text, (unsigned)size) != size ||
        unzCloseCurrentFile(self->archive) != UNZ_OK)
        nb_refuse(session, "\"%.100s\" is damaged", self->name);
    if (memchr(self->text, 0, (size_t)size))
        nb_refuse(session, "\"%.100s\" is not UTF-8 text", self->name);
}

const char *tfl_read_packed_text(const fb_bytes *file, const char *name) {
    zlib_filefunc64_def access;
    fill_fopen64_filefunc(&access);
    access.zopen64_file = open_bytes;
    unpacking self = {file, name, unzOpen2_64(file, &access)};
    bool is_read = nb_attempt(file->session, unpack, &self);
    unzClose(self.archive);
    if (!is_read) nb_unwind(file->session);
    return self.text;
}
