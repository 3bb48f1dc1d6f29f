#include "bindings/onnx/storage.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Exporters may write a file for each tensor. */
enum { MOST_OTHER_FILES = 4096 };

typedef struct onnx_other_file {
    dev_t device;
    ino_t inode;
    onnx_mapping contents;
    uint32_t number;
    struct onnx_other_file *next;
} onnx_other_file;

static _Noreturn void refuse_file(nb_session *session, const char *location, const char *why) {
    session->fatal = true;
    nb_refuse(session, "the model keeps weights in \"%s\", which cannot be read: %s", location,
              why);
}

static const char *folder_of(nb_session *session, const char *path) {
    return dirname(nb_duplicate(session, path, strlen(path) + 1, 1));
}

static const char *real_path(nb_session *session, const char *path, const char *location) {
    char resolved[PATH_MAX];
    if (!realpath(path, resolved)) refuse_file(session, location, strerror(errno));
    return nb_duplicate(session, resolved, strlen(resolved) + 1, 1);
}

static bool lies_beneath(const char *path, const char *folder) {
    size_t length = strcmp(folder, "/") != 0 ? strlen(folder) : 0;
    return !strncmp(path, folder, length) && path[length] == '/';
}

static bool climbs(const char *location) {
    for (const char *part = location; (part = strstr(part, "..")); part++)
        if ((part == location || part[-1] == '/') && (!part[2] || part[2] == '/')) return true;
    return *location == '/';
}

/* A link may lead only to beneath the model's folder, or to beside the file that the model's own
 * link leads to, which is how Hugging Face's cache keeps both. */
static const char *locate(file_reading *reading, const char *location) {
    static const char OUTSIDE[] = "it is not beneath the model's folder";
    nb_session *session = &reading->session;
    if (!reading->path)
        refuse_file(session, location, "a model that is given as bytes has no folder");
    if (climbs(location)) refuse_file(session, location, OUTSIDE);
    const char *folder = real_path(session, folder_of(session, reading->path), location);
    size_t room = strlen(folder) + strlen(location) + 2;
    char *joined = nb_allocate(session, room, 1);
    snprintf(joined, room, "%s/%s", folder, location);
    const char *path = real_path(session, joined, location);
    if (!lies_beneath(path, folder) &&
        strcmp(folder_of(session, path),
               folder_of(session, real_path(session, reading->path, location))) != 0)
        refuse_file(session, location, OUTSIDE);
    return path;
}

typedef struct copying {
    file_reading *reading;
    int descriptor;
    onnx_mapping contents;
} copying;

static void copy_file(void *context) {
    copying *job = context;
    onnx_bytes *bytes = &job->contents.bytes;
    job->contents.keeper =
        file_copy_other(job->reading, job->descriptor, &bytes->data, &bytes->size);
}

static onnx_mapping contents_of(onnx_storage *storage, const char *location) {
    nb_session *session = &storage->reading->session;
    const char *path = locate(storage->reading, location);
    struct stat status;
    if (lstat(path, &status) != 0) refuse_file(session, location, strerror(errno));
    if (!S_ISREG(status.st_mode)) refuse_file(session, location, "it is not a regular file");
    for (const onnx_other_file *file = storage->others; file; file = file->next)
        if (file->device == status.st_dev && file->inode == status.st_ino) return file->contents;
    uint32_t number = storage->others ? storage->others->number + 1 : 1;
    if (number > MOST_OTHER_FILES)
        refuse_file(session, location, "the model has too many such files");

    copying job = {
        storage->reading, open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW), {{session}}};
    if (job.descriptor < 0) refuse_file(session, location, strerror(errno));
    bool is_copied = nb_attempt(session, copy_file, &job);
    close(job.descriptor);
    if (!is_copied) {
        nn_error cause = session->error;
        refuse_file(session, location, cause.message);
    }
    onnx_other_file file = {status.st_dev, status.st_ino, job.contents, number, storage->others};
    storage->others = nb_duplicate(session, &file, 1, sizeof file);
    return job.contents;
}

static size_t read_number(nb_session *session, const char *key, const char *text) {
    char *end;
    errno = 0;
    unsigned long long number = strtoull(text, &end, 10);
    if (errno || *end || *text < '0' || *text > '9')
        nb_damaged(session, "the %s of external data is \"%s\"", key, text);
    return number;
}

onnx_mapping onnx_external_data(onnx_storage *storage, onnx_bytes tensor, size_t size) {
    nb_session *session = tensor.session;
    onnx_parts entries = onnx_all_parts(tensor, ONNX_TAG(TensorProto, external_data));
    const char *location = "";
    size_t offset = 0, length = 0;
    for (uint32_t i = 0; i < entries.count; i++) {
        const char *key = onnx_text(entries.items[i], ONNX_TAG(StringStringEntryProto, key));
        const char *text = onnx_text(entries.items[i], ONNX_TAG(StringStringEntryProto, value));
        if (!strcmp(key, "location")) location = text;
        if (!strcmp(key, "offset")) offset = read_number(session, key, text);
        if (!strcmp(key, "length")) length = read_number(session, key, text);
    }
    if (!*location) nb_damaged(session, "external data has no location");
    if (!length) length = size;
    if (!length) return (onnx_mapping){{session}};
    onnx_mapping part = contents_of(storage, location);
    if (offset > part.bytes.size || length > part.bytes.size - offset)
        nb_damaged(session, "\"%s\" has %zu bytes, too few for %zu at offset %zu", location,
                   part.bytes.size, length, offset);
    part.bytes.data += offset;
    part.bytes.size = length;
    return part;
}
