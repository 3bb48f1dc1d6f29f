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

void cli_write_file(const char *path, const cli_bytes *pieces, size_t count) {
    /* A device, a pipe or a link is written through, as renaming would replace it. */
    struct stat status;
    bool in_place = lstat(path, &status) == 0 && !S_ISREG(status.st_mode);
    char *draft = cli_format("%s.%d.tmp", path, (int)getpid());
    FILE *file = in_place ? fopen(path, "wbe") : fopen(draft, "wbxe");
    if (!file) cli_fail("cannot write %s: %s", path, strerror(errno));
    bool written = true;
    for (size_t i = 0; i < count && written; i++)
        written = fwrite(pieces[i].data, 1, pieces[i].size, file) == pieces[i].size;
    written &= fclose(file) == 0;
    if (!written || (!in_place && rename(draft, path))) {
        int cause = errno;
        if (!in_place) unlink(draft);
        cli_fail("cannot write %s: %s", path, strerror(cause));
    }
    free(draft);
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
