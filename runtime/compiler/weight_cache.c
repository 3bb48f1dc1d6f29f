#include "runtime/compiler/weight_cache.h"

#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>
#if defined(__x86_64__) && __has_include(<xxh_x86dispatch.h>)
#include <xxh_x86dispatch.h> /* The same hashes, from the widest vectors that the CPU has. */
#endif

#include "runtime/compiler/cache_directory.h"
#include "runtime/compiler/weight_pages.h"

/* Small enough to be compared or summed while it is still in the CPU's cache. */
enum { CHUNK = 64 << 10 };

typedef struct entry_header {
    char magic[8];
    unsigned char build[32];
    uint64_t image_size;
    uint64_t source_count;
} entry_header;

static entry_header this_build = {.magic = "nnapidW"};
static bool has_build_id;

static void take_build_id(const unsigned char *notes, size_t size, size_t alignment) {
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
        const ElfW(Nhdr) *note = (const void *)(notes + at);
        size_t value = (at + sizeof *note + note->n_namesz + alignment - 1) & ~(alignment - 1);
        if (note->n_type == NT_GNU_BUILD_ID && note->n_descsz <= sizeof this_build.build) {
            memcpy(this_build.build, notes + value, note->n_descsz);
            has_build_id = true;
        }
        at = (value + note->n_descsz + alignment - 1) & ~(alignment - 1);
    }
}

static int examine_module(struct dl_phdr_info *module, size_t size, void *own_address) {
    (void)size;
    const ElfW(Phdr) *first = module->dlpi_phdr, *end = first + module->dlpi_phnum;
    bool is_ours = false;
    for (const ElfW(Phdr) *segment = first; segment < end; segment++)
        is_ours |= segment->p_type == PT_LOAD &&
                   (uintptr_t)own_address - module->dlpi_addr - segment->p_vaddr < segment->p_memsz;
    for (const ElfW(Phdr) *segment = first; is_ours && segment < end; segment++)
        if (segment->p_type == PT_NOTE)
            take_build_id((const void *)(module->dlpi_addr + segment->p_vaddr), segment->p_memsz,
                          segment->p_align == 8 ? 8 : 4);
    return is_ours;
}

__attribute__((constructor)) static void identify_build(void) {
    dl_iterate_phdr(examine_module, &this_build);
}

typedef bool byte_sink(void *context, const void *data, size_t length);

static bool emit_preamble(const nn_weight_recipe *recipe, byte_sink *sink, void *context) {
    entry_header header = this_build;
    header.image_size = recipe->size;
    header.source_count = recipe->source_count;
    if (!sink(context, &header, sizeof header)) return false;
    for (size_t i = 0; i < recipe->source_count; i++) {
        uint64_t length = recipe->sources[i].length;
        if (!sink(context, &length, sizeof length)) return false;
        if (length && !sink(context, recipe->sources[i].data, length)) return false;
    }
    return true;
}

static bool add_to_key(void *context, const void *data, size_t length) {
    nn_cache_entry *entry = context;
    entry->key = XXH3_64bits_withSeed(data, length, entry->key);
    entry->file_size += length;
    return true;
}

bool nn_cache_locate(const char *directory, const nn_weight_recipe *recipe, nn_cache_entry *entry) {
    *entry = (nn_cache_entry){recipe, directory, .file_size = recipe->size + sizeof(uint64_t)};
    return has_build_id && emit_preamble(recipe, add_to_key, entry);
}

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

/* Entries are read, not mapped: a file that changes later must not reach a running model. */
static bool read_exactly(int file, void *data, size_t length) {
    while (length) {
        ssize_t got = read(file, data, length);
        if (got < 0 && errno == EINTR) continue;
        if (got <= 0) return false;
        data = (unsigned char *)data + got;
        length -= (size_t)got;
    }
    return true;
}

typedef struct preamble_reader {
    int file;
    size_t unread;
    size_t position, filled;
    unsigned char buffer[CHUNK];
} preamble_reader;

static bool compare_with_file(void *context, const void *data, size_t length) {
    preamble_reader *reader = context;
    while (length) {
        if (reader->position == reader->filled) {
            reader->position = 0;
            reader->filled = smaller(reader->unread, CHUNK);
            reader->unread -= reader->filled;
            if (!read_exactly(reader->file, reader->buffer, reader->filled)) return false;
        }
        size_t count = smaller(length, reader->filled - reader->position);
        if (memcmp(data, reader->buffer + reader->position, count) != 0) return false;
        reader->position += count;
        data = (const unsigned char *)data + count;
        length -= count;
    }
    return true;
}

static bool preamble_matches(int file, const nn_cache_entry *entry) {
    preamble_reader *reader = malloc(sizeof *reader);
    if (!reader) return false;
    reader->file = file;
    reader->unread = entry->file_size - entry->recipe->size - sizeof(uint64_t);
    reader->position = reader->filled = 0;
    bool matches = emit_preamble(entry->recipe, compare_with_file, reader);
    free(reader);
    return matches;
}

/* The sum starts from the key, so that another entry's image cannot pass for this one's. */
static bool read_image(int file, const nn_cache_entry *entry, unsigned char *image) {
    uint64_t sum = entry->key, stored;
    for (size_t at = 0, size = entry->recipe->size; at < size; at += CHUNK) {
        size_t count = smaller(size - at, CHUNK);
        if (!read_exactly(file, image + at, count)) return false;
        sum = XXH3_64bits_withSeed(image + at, count, sum);
    }
    return read_exactly(file, &stored, sizeof stored) && stored == sum;
}

bool nn_cache_read(const nn_cache_entry *entry, unsigned char *image) {
    int file = nn_cache_open(entry->directory, entry->key, entry->file_size);
    if (file < 0) return false;
    bool hit = preamble_matches(file, entry);
    if (hit && !read_image(file, entry, image)) {
        memset(image, 0, entry->recipe->size);
        hit = false;
    }
    if (hit) futimens(file, NULL); /* The least recently used entries go first. */
    close(file);
    return hit;
}

static bool append(void *file, const void *data, size_t length) {
    return fwrite(data, 1, length, file) == length;
}

static bool write_entry(FILE *file, const nn_cache_entry *entry, const unsigned char *image) {
    size_t size = entry->recipe->size;
    uint64_t sum = entry->key;
    for (size_t at = 0; at < size; at += CHUNK)
        sum = XXH3_64bits_withSeed(image + at, smaller(size - at, CHUNK), sum);
    return emit_preamble(entry->recipe, append, file) && append(file, image, size) &&
           append(file, &sum, sizeof sum);
}

void nn_cache_write(const nn_cache_entry *entry, const unsigned char *image, size_t limit) {
    if (entry->file_size > limit || !nn_file_size_allowed(entry->file_size)) return;
    nn_cache_draft draft;
    if (!nn_cache_begin_draft(entry->directory, entry->key, limit - entry->file_size, &draft))
        return;
    nn_cache_end_draft(&draft, write_entry(draft.file, entry, image));
}
