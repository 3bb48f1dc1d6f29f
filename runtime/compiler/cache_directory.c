#include "runtime/compiler/cache_directory.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define ENTRY_FORMAT "%s/nnapid-%016" PRIx64 ".weights"
#define ENTRY_PATTERN "nnapid-????????????????.weights"
#define DRAFT_SUFFIX ".XXXXXX"
#define DRAFT_PATTERN ENTRY_PATTERN ".??????"
#define READ_FLAGS (O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)

typedef struct listed_entry {
    char name[sizeof ENTRY_PATTERN];
    struct timespec used;
    size_t size;
} listed_entry;

typedef struct listing {
    listed_entry *entries;
    size_t count, capacity;
} listing;

int nn_cache_open(const char *directory, uint64_t key, size_t size) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, ENTRY_FORMAT, directory, key) >= PATH_MAX) return -1;
    int file = open(path, READ_FLAGS);
    if (file < 0) return -1;
    struct stat facts;
    if (fstat(file, &facts) == 0 && S_ISREG(facts.st_mode) && (size_t)facts.st_size == size &&
        facts.st_uid == geteuid() && !(facts.st_mode & (S_IWGRP | S_IWOTH)))
        return file;
    close(file);
    return -1;
}

/* A writer holds its draft's lock, which the kernel releases however the writer dies. */
static void remove_if_abandoned(int directory, const char *name) {
    int file = openat(directory, name, READ_FLAGS);
    if (file < 0) return;
    if (flock(file, LOCK_EX | LOCK_NB) == 0) unlinkat(directory, name, 0);
    close(file);
}

static bool add_to_listing(listing *list, int directory, const char *name) {
    struct stat facts;
    if (strlen(name) != strlen(ENTRY_PATTERN) ||
        fstatat(directory, name, &facts, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(facts.st_mode))
        return true;
    if (list->count == list->capacity) {
        size_t capacity = 2 * list->capacity + 16;
        listed_entry *entries = reallocarray(list->entries, capacity, sizeof *entries);
        if (!entries) return false;
        *list = (listing){entries, list->count, capacity};
    }
    listed_entry *entry = &list->entries[list->count++];
    *entry = (listed_entry){.used = facts.st_mtim, .size = (size_t)facts.st_size};
    memcpy(entry->name, name, sizeof entry->name);
    return true;
}

static int newest_first(const void *left, const void *right) {
    struct timespec a = ((const listed_entry *)left)->used, b = ((const listed_entry *)right)->used;
    if (a.tv_sec != b.tv_sec) return a.tv_sec < b.tv_sec ? 1 : -1;
    return (a.tv_nsec < b.tv_nsec) - (a.tv_nsec > b.tv_nsec);
}

static void remove_least_recent(listing *list, int directory, size_t room) {
    if (list->count) qsort(list->entries, list->count, sizeof *list->entries, newest_first);
    for (size_t i = 0, total = 0; i < list->count; i++) {
        total += list->entries[i].size;
        if (total > room || i + 1 >= NN_MOST_CACHE_ENTRIES)
            unlinkat(directory, list->entries[i].name, 0);
    }
}

static bool trim(const char *path, size_t room) {
    DIR *directory = opendir(path);
    if (!directory) return false;
    listing list = {0};
    bool listed = true;
    for (struct dirent *file; listed && (file = readdir(directory));) {
        if (fnmatch(DRAFT_PATTERN, file->d_name, 0) == 0)
            remove_if_abandoned(dirfd(directory), file->d_name);
        else if (fnmatch(ENTRY_PATTERN, file->d_name, 0) == 0)
            listed = add_to_listing(&list, dirfd(directory), file->d_name);
    }
    if (listed) remove_least_recent(&list, dirfd(directory), room);
    free(list.entries);
    closedir(directory);
    return listed;
}

static void make_parents(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
}

bool nn_cache_begin_draft(const char *directory, uint64_t key, size_t room, nn_cache_draft *draft) {
    if (snprintf(draft->path, PATH_MAX, ENTRY_FORMAT DRAFT_SUFFIX, directory, key) >= PATH_MAX)
        return false;
    if (!trim(directory, room)) {
        make_parents(draft->path);
        if (!trim(directory, room)) return false;
    }
    int file = mkostemp(draft->path, O_CLOEXEC);
    if (file < 0) return false;
    flock(file, LOCK_EX | LOCK_NB);
    draft->file = fdopen(file, "wb");
    if (draft->file) return true;
    unlink(draft->path);
    close(file);
    return false;
}

/* There is no fsync: an entry torn by a power cut fails its comparison and is rebuilt. */
void nn_cache_end_draft(nn_cache_draft *draft, bool complete) {
    char entry[PATH_MAX];
    size_t length = strlen(draft->path) - strlen(DRAFT_SUFFIX);
    memcpy(entry, draft->path, length);
    entry[length] = '\0';
    if (!complete || fflush(draft->file) != 0 || rename(draft->path, entry) != 0)
        unlink(draft->path);
    fclose(draft->file);
}
