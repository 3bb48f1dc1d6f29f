#include "server/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "server/protocol/placement.h"

static void destroy(nnd_object *object) {
    nnd_memory *self = (nnd_memory *)object;
    if (self->mapping) munmap(self->mapping, self->mapping_size);
}

static const object_class memory_class = {OBJECT_MEMORY, .destroy = destroy};

/* Touching any other file could raise SIGBUS, or block. The seals come first because asking for
 * them never reaches a file system. */
static int check_descriptor(int descriptor, uint64_t offset, uint64_t size, nn_error *error) {
    if (descriptor < 0)
        return nn_fail(error, ANEURALNETWORKS_BAD_DATA, "no descriptor came with the frame");
    int seals = fcntl(descriptor, F_GET_SEALS);
    struct statfs system;
    struct stat file;
    if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstatfs(descriptor, &system) != 0 ||
        system.f_type != TMPFS_MAGIC || fstat(descriptor, &file) != 0)
        return nn_fail(error, ANEURALNETWORKS_UNMAPPABLE,
                       "the descriptor must be a memfd of ordinary pages with F_SEAL_SHRINK");
    return nn_check_range(offset, size, (uint64_t)file.st_size, "file", error);
}

int memory_create(nnd_request *request, nn_error *error) {
    uint64_t offset = 0;
    int64_t size = 0;
    bool writable = true;
    NN_TRY(nn_json_require(request->params, "size", error));
    NN_TRY(nn_json_get_integer(request->params, "size", 1, INT64_MAX, &size, error));
    NN_TRY(nn_json_get_size(request->params, "offset", &offset, error));
    NN_TRY(nn_json_get_flag(request->params, "writable", &writable, error));
    NN_TRY(check_descriptor(request->descriptor, offset, (uint64_t)size, error));

    NN_TRY(object_create(request->client, &memory_class, sizeof(nnd_memory), &request->subject,
                         error));
    nnd_memory *self = request->subject;
    NN_TRY(object_charge(&self->object, (size_t)size, error));
    size_t lead = offset % (size_t)sysconf(_SC_PAGESIZE);
    void *mapping = mmap(NULL, lead + (size_t)size, PROT_READ | (writable ? PROT_WRITE : 0),
                         MAP_SHARED, request->descriptor, (off_t)(offset - lead));
    if (mapping == MAP_FAILED)
        return nn_fail(error, ANEURALNETWORKS_UNMAPPABLE, "cannot map the descriptor: %s",
                       strerror(errno));
    self->mapping = mapping;
    self->mapping_size = lead + (size_t)size;
    self->data = (unsigned char *)mapping + lead;
    self->size = (size_t)size;
    self->writable = writable;
    return request_return_object(request, self, error);
}
