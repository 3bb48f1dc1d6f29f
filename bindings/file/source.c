#include "bindings/file/source.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BAD_DATA(error, ...) nn_fail(error, ANEURALNETWORKS_BAD_DATA, __VA_ARGS__)

/* One for each location, of which several may lead to one file. */
typedef struct file_other {
    struct file_other *earlier;
    uint32_t place, number;
    dev_t device;
    ino_t inode;
    nn_region *bytes;
    char location[];
} file_other;

static void destroy(nn_keeper *keeper) {
    file_source *self = (file_source *)keeper;
    for (file_other *other; (other = self->others); free(other)) {
        self->others = other->earlier;
        nn_keeper_release(&other->bytes->keeper);
    }
    nn_keeper_release(&self->bytes->keeper);
    free(self->path);
    free(self);
}

/* Takes over `bytes`. */
static int create(nn_region *bytes, const char *path, file_source **source, nn_error *error) {
    file_source *self = malloc(sizeof *self);
    if (!self) {
        nn_keeper_release(&bytes->keeper);
        return nn_out_of_memory(error);
    }
    *self =
        (file_source){{1, destroy}, bytes, path ? strdup(path) : NULL, PTHREAD_MUTEX_INITIALIZER};
    if (path && !self->path) {
        destroy(&self->keeper);
        return nn_out_of_memory(error);
    }
    *source = self;
    return 0;
}

static int check_size(size_t size, nn_error *error) {
    return size ? 0 : BAD_DATA(error, "this is not a model: it has 0 bytes");
}

static int copy_model(int descriptor, const char *path, nn_region **bytes, nn_error *error) {
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        return BAD_DATA(error, "cannot open %s: %s", path, strerror(errno));
    if (!S_ISREG(status.st_mode)) return BAD_DATA(error, "%s is not a regular file", path);
    NN_TRY(check_size((size_t)status.st_size, error));
    return nn_region_copy_file(descriptor, bytes, error);
}

int file_source_open(const char *path, file_source **source, nn_error *error) {
    nn_region *bytes = NULL;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    int code = copy_model(descriptor, path, &bytes, error);
    if (descriptor >= 0) close(descriptor);
    return bytes ? create(bytes, path, source, error) : code;
}

int file_source_copy(const void *data, size_t size, file_source **source, nn_error *error) {
    nn_region *bytes;
    NN_TRY(check_size(size, error));
    NN_TRY(nn_region_copy_bytes(data, size, &bytes, error));
    return create(bytes, NULL, source, error);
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

static const char *folder_of(const char *path, char room[PATH_MAX]) {
    snprintf(room, PATH_MAX, "%s", path);
    return dirname(room);
}

/* A link may lead only to beneath the model's folder, or to beside the file that the model's own
 * link leads to, which is how Hugging Face's cache keeps both. */
static int locate(const char *model, const char *location, char path[PATH_MAX], nn_error *error) {
    static const char OUTSIDE[] = "it is not beneath the model's folder";
    if (!model) return BAD_DATA(error, "a model that is given as bytes has no folder");
    if (climbs(location)) return BAD_DATA(error, OUTSIDE);
    char folder[PATH_MAX], target[PATH_MAX], room[PATH_MAX];
    if (!realpath(folder_of(model, room), folder)) return BAD_DATA(error, "%s", strerror(errno));
    if (snprintf(room, sizeof room, "%s/%s", folder, location) >= PATH_MAX)
        return BAD_DATA(error, "%s", strerror(ENAMETOOLONG));
    if (!realpath(room, path)) return BAD_DATA(error, "%s", strerror(errno));
    if (lies_beneath(path, folder)) return 0;
    bool is_beside = realpath(model, target) && strcmp(folder_of(path, room), dirname(target)) == 0;
    return is_beside ? 0 : BAD_DATA(error, OUTSIDE);
}

static int copy_other(const file_source *self, file_other *added, nn_error *error) {
    char path[PATH_MAX];
    struct stat status;
    NN_TRY(locate(self->path, added->location, path, error));
    if (lstat(path, &status) != 0) return BAD_DATA(error, "%s", strerror(errno));
    if (!S_ISREG(status.st_mode)) return BAD_DATA(error, "it is not a regular file");
    if (!status.st_size) return BAD_DATA(error, "it has 0 bytes");
    added->device = status.st_dev;
    added->inode = status.st_ino;
    for (const file_other *other = self->others; other; other = other->earlier) {
        if (other->device != added->device || other->inode != added->inode) continue;
        added->bytes = (nn_region *)nn_keeper_retain(&other->bytes->keeper);
        added->number = other->number;
        return 0;
    }
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
    if (descriptor < 0) return BAD_DATA(error, "%s", strerror(errno));
    int code = nn_region_copy_file(descriptor, &added->bytes, error);
    close(descriptor);
    return code;
}

/* With the lock held. NULL on failure. */
static const file_other *find_or_add(file_source *self, const char *location, nn_error *error) {
    for (const file_other *other = self->others; other; other = other->earlier)
        if (strcmp(other->location, location) == 0) return other;
    uint32_t place = self->others ? self->others->place + 1 : 0;
    if (place == FILE_MOST_OTHERS) {
        BAD_DATA(error, "the model has too many such files");
        return NULL;
    }
    size_t size = strlen(location) + 1;
    file_other *added = malloc(sizeof *added + size);
    if (!added) {
        nn_out_of_memory(error);
        return NULL;
    }
    *added = (file_other){self->others, place, place};
    memcpy(added->location, location, size);
    if (!copy_other(self, added, error)) return self->others = added;
    free(added);
    return NULL;
}

int file_source_other(file_source *source, const char *location, nn_region **bytes,
                      uint32_t *number, nn_error *error) {
    pthread_mutex_lock(&source->lock);
    const file_other *other = find_or_add(source, location, error);
    pthread_mutex_unlock(&source->lock);
    if (!other)
        return nn_add_context(error, "the model keeps weights in \"%.200s\", which cannot be read",
                              location);
    *bytes = other->bytes;
    *number = other->number;
    return 0;
}
