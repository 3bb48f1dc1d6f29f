#include "bindings/c/region.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static void destroy(nn_keeper *keeper) {
    nn_region *region = (nn_region *)keeper;
    nn_keeper_release(atomic_load(&region->attachment));
    munmap(region->data, region->size);
    if (region->sealed_descriptor >= 0) close(region->sealed_descriptor);
    if (region->shrinkable_descriptor >= 0) close(region->shrinkable_descriptor);
    free(region);
}

const nn_region *nn_region_of(const nn_keeper *keeper) {
    return keeper && keeper->destroy == destroy ? (const nn_region *)keeper : NULL;
}

/* A mapping past the end of its file would raise SIGBUS when used. */
static int check_extent(int descriptor, size_t offset, size_t size, nn_error *error) {
    struct stat file;
    if (fstat(descriptor, &file) != 0)
        return nn_fail(error, ANEURALNETWORKS_BAD_DATA, "descriptor %d: %s", descriptor,
                       strerror(errno));
    if (size == 0) return nn_fail(error, ANEURALNETWORKS_BAD_DATA, "the memory's size is 0");
    if (offset % (size_t)getpagesize() != 0)
        return nn_fail(error, ANEURALNETWORKS_BAD_DATA,
                       "the offset %zu is not a multiple of the page size, %d", offset,
                       getpagesize());
    size_t file_size = (size_t)file.st_size;
    if (S_ISREG(file.st_mode) && (offset > file_size || size > file_size - offset))
        return nn_fail(error, ANEURALNETWORKS_BAD_DATA,
                       "%zu bytes at offset %zu do not fit a file of %zu bytes", size, offset,
                       file_size);
    return 0;
}

int nn_region_check_file(const nn_region *region, nn_error *error) {
    if (region->forsaken)
        return nn_fail(error, ANEURALNETWORKS_BAD_STATE,
                       "the memory is spoiled: a daemon that was given up on may yet write to it");
    if (region->shrinkable_descriptor < 0 ||
        !check_extent(region->shrinkable_descriptor, region->descriptor_offset, region->size,
                      error))
        return 0;
    return nn_add_context(error, "the memory's file has shrunk");
}

static int keep_descriptor(nn_region *region, int descriptor, nn_error *error) {
    int seals = fcntl(descriptor, F_GET_SEALS), copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    if (seals > 0 && (seals & F_SEAL_SHRINK)) {
        region->sealed_descriptor = copy; /* Without one, it only cannot be shared. */
        return 0;
    }
    region->shrinkable_descriptor = copy;
    if (copy >= 0) return 0;
    return nn_fail(error, ANEURALNETWORKS_OUT_OF_MEMORY, "cannot duplicate descriptor %d: %s",
                   descriptor, strerror(errno));
}

int nn_region_map(int descriptor, size_t offset, size_t size, bool writable, nn_region **region,
                  nn_error *error) {
    NN_TRY(check_extent(descriptor, offset, size, error));
    int protection = PROT_READ | (writable ? PROT_WRITE : 0);
    void *data = mmap(NULL, size, protection, MAP_SHARED, descriptor, (off_t)offset);
    if (data == MAP_FAILED)
        return nn_fail(error, ANEURALNETWORKS_UNMAPPABLE, "cannot map descriptor %d for %s: %s",
                       descriptor, writable ? "writing" : "reading", strerror(errno));
    *region = malloc(sizeof **region);
    if (!*region) {
        munmap(data, size);
        return nn_out_of_memory(error);
    }
    **region = (nn_region){.keeper = {1, destroy, data, size},
                           .data = data,
                           .size = size,
                           .writable = writable,
                           .sealed_descriptor = -1,
                           .shrinkable_descriptor = -1,
                           .descriptor_offset = offset};
    int result = keep_descriptor(*region, descriptor, error);
    if (result) destroy(&(*region)->keeper);
    return result;
}

int nn_region_allocate(size_t size, nn_region **region, nn_error *error) {
    if (size == 0) size = 1;
    int descriptor = memfd_create("nnapid-memory", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    int result;
    if (descriptor < 0 || ftruncate(descriptor, (off_t)size) != 0 ||
        fcntl(descriptor, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0)
        result = nn_fail(error, ANEURALNETWORKS_OUT_OF_MEMORY,
                         "cannot make %zu bytes of shared memory: %s", size, strerror(errno));
    else
        result = nn_region_map(descriptor, 0, size, true, region, error);
    if (descriptor >= 0) close(descriptor);
    if (!result) (*region)->replaceable = true;
    return result;
}
