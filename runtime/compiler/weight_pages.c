#include "runtime/compiler/weight_pages.h"

#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "runtime/model/control.h"

enum { HUGE_PAGE = 2 << 20 };
/* About what the same bytes cost as small pages. */
enum { SLOW_HUGE_PAGE_NS = 1200000 };

size_t nn_page_floor(size_t offset) {
    return offset & ~((size_t)getpagesize() - 1);
}

size_t nn_page_ceiling(size_t offset) {
    return nn_page_floor(offset + (size_t)getpagesize() - 1);
}

/* An empty image still has an address. */
static size_t mapped_size(size_t size) {
    return nn_page_ceiling(size ? size : 1);
}

/* Page faults are much of a cold compile. A huge page usually costs an eighth of what small ones
 * do, but five times as much when the kernel must compact memory for it or a hypervisor must hand
 * it back, so the first slow one is the last. A partial block stays small so as to waste nothing.
 */
static void populate(unsigned char *pages, size_t size) {
    size_t done = 0;
    for (bool is_cheap = true; is_cheap && size - done >= HUGE_PAGE; done += HUGE_PAGE) {
        uint64_t start_ns = nn_now_ns();
        madvise(pages + done, HUGE_PAGE, MADV_HUGEPAGE);
        madvise(pages + done, HUGE_PAGE, MADV_POPULATE_WRITE);
        is_cheap = nn_now_ns() - start_ns < SLOW_HUGE_PAGE_NS;
    }
    madvise(pages + done, size - done, MADV_POPULATE_WRITE);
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
    populate(pages, size);
    return pages;
}

bool nn_file_size_allowed(size_t size) {
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur;
}

static unsigned char *map_scratch_file(size_t size, const char *directory) {
    char path[PATH_MAX];
    if (!directory || !*directory ||
        snprintf(path, sizeof path, "%s/nnapid-scratch-XXXXXX", directory) >= PATH_MAX)
        return NULL;
    int file = mkostemp(path, O_CLOEXEC);
    if (file < 0) return NULL;
    unlink(path);
    /* With the blocks reserved, a full disk shows here and not as SIGBUS. */
    void *pages = posix_fallocate(file, 0, (off_t)size) == 0
                      ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                      : MAP_FAILED;
    close(file);
    if (pages == MAP_FAILED) return NULL;
    madvise(pages, size, MADV_NOHUGEPAGE); /* One would bring in 2 MiB where a step needs less. */
    return pages;
}

unsigned char *nn_pages_in_file(size_t size, const char *directory) {
    if (size > SIZE_MAX / 2) return NULL;
    size = mapped_size(size);
    if (!nn_file_size_allowed(size)) return NULL;
    unsigned char *pages = map_scratch_file(size, directory);
    if (pages) return pages;
    const char *temporary = secure_getenv("TMPDIR");
    return map_scratch_file(size, temporary && *temporary ? temporary : "/var/tmp");
}

void nn_pages_free(unsigned char *pages, size_t size) {
    munmap(pages, mapped_size(size));
}

void nn_pages_make_read_only(unsigned char *pages, size_t size) {
    mprotect(pages, mapped_size(size), PROT_READ);
}

bool nn_pages_move_to_file(unsigned char *pages, size_t size, const char *directory) {
    unsigned char *copy = nn_pages_in_file(size, directory);
    if (!copy) return false;
    memcpy(copy, pages, size);
    nn_pages_make_read_only(copy, size);
    size = mapped_size(size);
    if (mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, pages) != MAP_FAILED) return true;
    munmap(copy, size);
    return false;
}

/* Advice that a kernel does not know costs only speed. */
static void advise(unsigned char *pages, size_t start, size_t end, int advice) {
    if (start < end) madvise(pages + start, end - start, advice);
}

void nn_pages_prefetch(unsigned char *pages, size_t start, size_t end) {
    advise(pages, start, end, MADV_WILLNEED);
}

void nn_pages_load(unsigned char *pages, size_t start, size_t end) {
    advise(pages, start, end, MADV_POPULATE_READ);
}

void nn_pages_drop(unsigned char *pages, size_t start, size_t end) {
    advise(pages, start, end, MADV_DONTNEED);
}

void nn_pages_evict(unsigned char *pages, size_t size) {
    advise(pages, 0, size, MADV_PAGEOUT);
    nn_pages_drop(pages, 0, size);
}
