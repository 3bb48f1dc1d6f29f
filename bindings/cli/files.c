#include "bindings/cli/files.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

cli_bytes cli_read_file(const char *path, size_t limit) {
    FILE *file = fopen(path, "rbe");
    struct stat status;
    if (!file || fstat(fileno(file), &status))
        cli_fail("cannot open %s: %s", path, strerror(errno));
    cli_bytes bytes = {0};
    size_t capacity = (size_t)status.st_size + 4096;
    while (!feof(file)) {
        if (bytes.size > limit || (size_t)status.st_size > limit)
            cli_fail("%s is too large: it has more than %zu bytes", path, limit);
        unsigned char *larger = realloc(bytes.data, capacity + 1);
        if (!larger) cli_fail("out of memory");
        bytes.data = larger;
        bytes.size += fread(bytes.data + bytes.size, 1, capacity - bytes.size, file);
        bytes.data[bytes.size] = 0;
        if (ferror(file)) cli_fail("cannot read %s: %s", path, strerror(errno));
        capacity *= 2;
    }
    fclose(file);
    return bytes;
}

/* A device, a pipe or a link is written through, as renaming would replace it. */
static char *name_draft(const char *path) {
    struct stat status;
    if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode)) return NULL;
    return cli_format("%s.%d.tmp", path, (int)getpid());
}

static bool write_contents(const cli_file *file, const char *draft) {
    FILE *stream = draft ? fopen(draft, "wbxe") : fopen(file->path, "wbe");
    if (!stream) return false;
    bool written = true;
    for (size_t i = 0; i < CLI_COUNT(file->pieces) && written; i++) {
        cli_bytes piece = file->pieces[i];
        written = !piece.size || fwrite(piece.data, 1, piece.size, stream) == piece.size;
    }
    return fclose(stream) == 0 && written;
}

static _Noreturn void abandon(const char *path, char **drafts, size_t count) {
    int cause = errno;
    for (size_t i = 0; i < count; i++)
        if (drafts[i]) unlink(drafts[i]);
    cli_fail("cannot write %s: %s", path, strerror(cause));
}

void cli_write_files(const cli_file *files, size_t count) {
    char **drafts = (char **)cli_allocate(count, sizeof *drafts);
    for (size_t i = 0; i < count; i++) {
        drafts[i] = name_draft(files[i].path);
        if (!write_contents(&files[i], drafts[i])) abandon(files[i].path, drafts, count);
    }
    for (size_t i = 0; i < count; i++)
        if (drafts[i] && rename(drafts[i], files[i].path)) abandon(files[i].path, drafts, count);
    for (size_t i = 0; i < count; i++) free(drafts[i]);
    free((void *)drafts);
}

void cli_make_directory(const char *path) {
    char *prefix = cli_format("%s/", path);
    for (char *slash = prefix; (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        if (mkdir(prefix, 0777) && errno != EEXIST)
            cli_fail("cannot make the folder %s: %s", prefix, strerror(errno));
        *slash = '/';
    }
    free(prefix);
}
