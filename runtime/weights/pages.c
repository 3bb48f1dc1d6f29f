#include "runtime/weights/pages.h"

#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { HUGE_PAGE = 2 << 20 };
/* About what the same bytes cost as small pages. */
enum { SLOW_HUGE_PAGE_NS = 1200000 };

static size_t page_floor(size_t offset) {
    return offset & ~((size_t)getpagesize() - 1);
}

static size_t page_ceiling(size_t offset) {
    return page_floor(offset + (size_t)getpagesize() - 1);
}

/* An empty block still has an address. */
static size_t mapped_size(size_t size) {
    return page_ceiling(size ? size : 1);
}

/* Page faults are much of a cold compile. A huge page usually costs an eighth of what small ones
 * do, but five times as much when the kernel must compact memory for it or a hypervisor must hand
 * it back, so the first slow one is the last. A partial block stays small so as to waste nothing.
 */
void nn_pages_populate(unsigned char *pages, size_t size, size_t wanted, nn_population *progress) {
    while (progress->done < wanted) {
        size_t piece = size - progress->done < HUGE_PAGE ? size - progress->done : HUGE_PAGE;
        uint64_t start_ns = nn_now_ns();
        if (piece == HUGE_PAGE && !progress->avoids_huge_pages)
            madvise(pages + progress->done, piece, MADV_HUGEPAGE);
        madvise(pages + progress->done, piece, MADV_POPULATE_WRITE);
        progress->avoids_huge_pages |= nn_now_ns() - start_ns >= SLOW_HUGE_PAGE_NS;
        progress->done += piece;
    }
}

unsigned char *nn_pages_in_memory(size_t size) {
    if (size > SIZE_MAX / 2) return NULL;
    size = mapped_size(size);
    size_t slack = size >= HUGE_PAGE ? HUGE_PAGE : 0;
    unsigned char *pages =
        mmap(NULL, size + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) return NULL;
    if (slack) {
        size_t before = -(uintptr_t)pages % HUGE_PAGE;
        if (before) munmap(pages, before);
        pages += before;
        munmap(pages + size, slack - before);
    }
    return pages;
}

void *nn_allocate_untouched(size_t size) {
    unsigned char *bytes = malloc(size);
    if (!bytes) return NULL;
    size_t head = page_ceiling((uintptr_t)bytes) - (uintptr_t)bytes;
    size_t whole = size > head ? page_floor(size - head) : 0;
    if (!whole || madvise(bytes + head, whole, MADV_DONTNEED) != 0) return memset(bytes, 0, size);
    memset(bytes + head + whole, 0, size - head - whole);
    return memset(bytes, 0, head);
}

static int create_file_in(const char *directory, size_t size) {
    char path[PATH_MAX];
    if (!directory || !*directory ||
        snprintf(path, sizeof path, "%s/nnapid-scratch-XXXXXX", directory) >= PATH_MAX)
        return -1;
    int file = mkostemp(path, O_CLOEXEC);
    if (file < 0) return -1;
    unlink(path);
    /* With the blocks reserved, a full disk shows here and not as SIGBUS. */
    if (posix_fallocate(file, 0, (off_t)size) == 0) return file;
    close(file);
    return -1;
}

int nn_create_scratch_file(size_t size, const char *directory) {
    /* Writing a larger file than the process may would raise SIGXFSZ. */
    struct rlimit limit;
    if (size > SIZE_MAX / 2 || (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur))
        return -1;
    int file = create_file_in(directory, size);
    const char *temporary = secure_getenv("TMPDIR");
    return file >= 0 ? file
                     : create_file_in(temporary && *temporary ? temporary : "/var/tmp", size);
}

static unsigned char *map_file(int file, size_t size, int protection) {
    void *pages = mmap(NULL, size, protection, MAP_SHARED, file, 0);
    if (pages == MAP_FAILED) return NULL;
    madvise(pages, size, MADV_NOHUGEPAGE); /* One would bring in 2 MiB where a step needs less. */
    return pages;
}

unsigned char *nn_pages_in_file(size_t size, const char *directory) {
    int file = nn_create_scratch_file(mapped_size(size), directory);
    if (file < 0) return NULL;
    unsigned char *pages = map_file(file, mapped_size(size), PROT_READ | PROT_WRITE);
    close(file);
    return pages;
}

static bool write_at(int file, const unsigned char *data, size_t size, size_t offset) {
    for (size_t done = 0; done < size;) {
        ssize_t written = pwrite(file, data + done, size - done, (off_t)(offset + done));
        if (written <= 0) return false;
        done += (size_t)written;
    }
    return true;
}

const unsigned char *nn_pages_copy_to_file(const void *data, size_t size, const char *directory) {
    int file = nn_create_scratch_file(mapped_size(size), directory);
    if (file < 0) return NULL;
    const unsigned char *pages =
        write_at(file, data, size, 0) ? map_file(file, mapped_size(size), PROT_READ) : NULL;
    close(file);
    return pages;
}

void nn_pages_free(unsigned char *pages, size_t size) {
    munmap(pages, mapped_size(size));
}

void nn_pages_make_read_only(unsigned char *pages, size_t size) {
    mprotect(pages, mapped_size(size), PROT_READ);
}

void nn_pages_discard(const void *data, size_t length) {
    uintptr_t start = page_ceiling((uintptr_t)data), end = page_floor((uintptr_t)data + length);
    if (start < end) madvise((void *)start, end - start, MADV_DONTNEED);
}

/* Piece by piece, so that the bytes are never held twice. */
bool nn_pages_move_to_file(unsigned char *pages, size_t size, const char *directory) {
    size = mapped_size(size);
    int file = nn_create_scratch_file(size, directory);
    if (file < 0) return false;
    unsigned char *copy = map_file(file, size, PROT_READ);
    size_t done = 0;
    for (size_t piece; copy && done < size; done += piece) {
        piece = size - done < HUGE_PAGE ? size - done : HUGE_PAGE;
        if (!write_at(file, pages + done, piece, done) ||
            mremap(copy + done, piece, piece, MREMAP_MAYMOVE | MREMAP_FIXED, pages + done) ==
                MAP_FAILED) {
            munmap(copy + done, size - done);
            break;
        }
    }
    close(file);
    return done == size;
}

/* Advice that a kernel does not know costs only speed. */
static void advise(const void *data, size_t length, int advice) {
    uintptr_t start = page_floor((uintptr_t)data);
    if (length) madvise((void *)start, (uintptr_t)data + length - start, advice);
}

void nn_pages_prefetch(const void *data, size_t length) {
    advise(data, length, MADV_WILLNEED);
}

void nn_pages_load(const void *data, size_t length) {
    advise(data, length, MADV_POPULATE_READ);
}

void nn_pages_evict(const void *data, size_t length) {
    advise(data, length, MADV_PAGEOUT);
}

void nn_pages_drop(const unsigned char *mapping, size_t size, const void *data, size_t length) {
    /* With a page, the kernel maps its neighbours, or all of its folio, which may be this large. */
    const size_t reach = 64 << 10;
    size_t start = (size_t)((const unsigned char *)data - mapping);
    size_t end = (start + length + reach + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    start = start > reach ? (start - reach) / HUGE_PAGE * HUGE_PAGE : 0;
    advise(mapping + start, (end < size ? end : size) - start, MADV_DONTNEED);
}

void nn_keeper_drop_pages(const nn_keeper *keeper, const void *data, size_t length) {
    if (keeper && keeper->mapping)
        nn_pages_drop(keeper->mapping, keeper->mapping_size, data, length);
}
