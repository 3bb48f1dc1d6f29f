/* Private copies of model files. A large one lies in a scratch file, whose pages the kernel can
 * take back, and so costs no memory once its weights are packed or uploaded. */
#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bindings/c/region.h"
#include "runtime/weights/pages.h"

enum { SMALLEST_ON_DISK = 1 << 20 };

static int cannot_copy(nn_error *error) {
    bool is_full = errno == ENOMEM || errno == ENOSPC || errno == EMFILE || errno == ENFILE;
    return nn_fail(error, is_full ? ANEURALNETWORKS_OUT_OF_MEMORY : ANEURALNETWORKS_BAD_DATA,
                   "cannot copy the model: %s", strerror(errno));
}

static int was_changed(nn_error *error) {
    return nn_fail(error, ANEURALNETWORKS_BAD_DATA, "the file changed while it was being read");
}

/* From `data`, or with none from `source`. */
static int fill(int copy, int source, const char *data, size_t size, nn_error *error) {
    /* A file system that can share the blocks until one side changes need copy nothing. */
    if (!data && ioctl(copy, FICLONE, source) == 0) return 0;
    for (size_t done = 0; done < size;) {
        ssize_t count = data ? write(copy, data + done, size - done)
                             : sendfile(copy, source, &(off_t){(off_t)done}, size - done);
        if (count == 0) return was_changed(error);
        if (count < 0 && errno != EINTR) return cannot_copy(error);
        if (count > 0) done += (size_t)count;
    }
    return 0;
}

/* No descriptor is left, so nothing can change the copy. */
static int make_copy(int source, const void *data, size_t size, nn_region **region,
                     nn_error *error) {
    int copy = size < SMALLEST_ON_DISK
                   ? -1
                   : nn_create_scratch_file(size, secure_getenv("NNAPID_CACHE_DIR"));
    if (copy < 0) copy = memfd_create("nnapid-model", MFD_CLOEXEC);
    if (copy < 0) return cannot_copy(error);
    int code = fill(copy, source, data, size, error);
    if (!code) code = nn_region_map(copy, 0, size, false, region, error);
    close(copy);
    if (code) return code;
    close((*region)->shrinkable_descriptor);
    (*region)->shrinkable_descriptor = -1;
    return 0;
}

int nn_region_copy_bytes(const void *data, size_t size, nn_region **region, nn_error *error) {
    return make_copy(-1, data, size, region, error);
}

int nn_region_copy_file(int descriptor, nn_region **region, nn_error *error) {
    struct stat before, after;
    if (fstat(descriptor, &before)) return cannot_copy(error);
    NN_TRY(make_copy(descriptor, NULL, (size_t)before.st_size, region, error));
    if (!fstat(descriptor, &after) && after.st_size == before.st_size &&
        after.st_mtim.tv_sec == before.st_mtim.tv_sec &&
        after.st_mtim.tv_nsec == before.st_mtim.tv_nsec)
        return 0;
    nn_keeper_release(&(*region)->keeper);
    *region = NULL;
    return was_changed(error);
}
