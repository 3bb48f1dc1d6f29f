#include "runtime/compiler/weight_cache.h"

#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>
#if defined(__x86_64__) && __has_include(<xxh_x86dispatch.h>)
#include <xxh_x86dispatch.h> /* The same hashes, from the widest vectors that the CPU has. */
#endif

#include "runtime/compiler/build_id.h"
#include "runtime/compiler/cache_directory.h"
#include "runtime/compiler/weight_pages.h"
#include "runtime/model/thread.h"

/* Small enough to be compared or summed while it is still in the CPU's cache. */
enum { CHUNK = 64 << 10 };
enum { SAMPLE = 4 << 10, WORTH_A_THREAD = 1 << 20 };

typedef struct entry_header {
    char magic[8];
    nn_build_id build;
    uint64_t image_size;
    uint64_t source_count;
} entry_header;

typedef bool byte_sink(void *context, const void *data, size_t length);

static bool emit_preamble(const nn_weight_recipe *recipe, byte_sink *sink, void *context) {
    entry_header header = {"nnapidW", *nn_this_build(), recipe->size, recipe->source_count};
    if (!sink(context, &header, sizeof header)) return false;
    for (size_t i = 0; i < recipe->source_count; i++) {
        uint64_t length = recipe->sources[i].length;
        if (!sink(context, &length, sizeof length)) return false;
        if (length && !sink(context, recipe->sources[i].data, length)) return false;
    }
    return true;
}

/* Hashing every source would be a fifth of a hit's time, so the first name tried hashes only the
 * two ends of each. */
static bool add_sample_to_key(void *context, const void *data, size_t length) {
    nn_cache_entry *entry = context;
    size_t count = MIN(length, SAMPLE);
    entry->key = XXH3_64bits_withSeed(data, count, entry->key);
    entry->key = XXH3_64bits_withSeed((const char *)data + length - count, count, entry->key);
    entry->preamble_size += length;
    return true;
}

static bool add_to_hash(void *context, const void *data, size_t length) {
    uint64_t *hash = context;
    *hash = XXH3_64bits_withSeed(data, length, *hash);
    return true;
}

static uint64_t full_key_of(const nn_weight_recipe *recipe) {
    uint64_t hash = 0;
    emit_preamble(recipe, add_to_hash, &hash);
    return hash;
}

/* Entries are read, not mapped: a file that changes later must not reach a running model. */
static bool read_at(int file, size_t offset, void *data, size_t length) {
    return pread(file, data, length, (off_t)offset) == (ssize_t)length;
}

typedef struct preamble_reader {
    const nn_cache_entry *entry;
    size_t offset; /* Of the next byte to compare. */
    unsigned char *chunk;
} preamble_reader;

static bool compare_with_file(void *context, const void *data, size_t length) {
    preamble_reader *reader = context;
    while (length) {
        size_t position = reader->offset % CHUNK, count = MIN(length, CHUNK - position);
        if (position == 0 && !read_at(reader->entry->file, reader->offset, reader->chunk,
                                      MIN(reader->entry->preamble_size - reader->offset, CHUNK)))
            return false;
        if (memcmp(data, reader->chunk + position, count) != 0) return false;
        reader->offset += count;
        data = (const unsigned char *)data + count;
        length -= count;
    }
    return true;
}

/* It allocates nothing: a new thread's first malloc would wait for the caller's page faults. */
static void *compare_preamble(void *context) {
    nn_cache_entry *entry = context;
    unsigned char chunk[CHUNK];
    preamble_reader reader = {entry, .chunk = chunk};
    entry->preamble_matches = emit_preamble(entry->recipe, compare_with_file, &reader);
    return NULL;
}

static void open_and_compare(nn_cache_entry *entry) {
    entry->file = nn_cache_open(entry->directory, entry->key, entry->file_size);
    if (entry->file < 0) return;
    nn_cache_trailer *trailer = &entry->trailer;
    if (!read_at(entry->file, entry->file_size - sizeof *trailer, trailer, sizeof *trailer) ||
        trailer->key != entry->key) {
        close(entry->file);
        entry->file = -1;
        return;
    }
    entry->has_helper = entry->preamble_size >= WORTH_A_THREAD &&
                        nn_thread_start(&entry->helper, compare_preamble, entry) == 0;
    if (!entry->has_helper) compare_preamble(entry);
}

bool nn_cache_begin_read(const char *directory, const nn_weight_recipe *recipe,
                         nn_cache_entry *entry) {
    if (!nn_this_build()) return false;
    *entry = (nn_cache_entry){recipe, directory};
    emit_preamble(recipe, add_sample_to_key, entry);
    entry->file_size = entry->preamble_size + recipe->size + sizeof entry->trailer;
    open_and_compare(entry);
    return true;
}

static uint64_t checksum_of_keys(const nn_cache_trailer *trailer) {
    return XXH3_64bits(trailer, offsetof(nn_cache_trailer, checksum));
}

static bool read_image(const nn_cache_entry *entry, unsigned char *image) {
    uint64_t sum = checksum_of_keys(&entry->trailer);
    for (size_t at = 0, size = entry->recipe->size; at < size; at += CHUNK) {
        size_t count = MIN(size - at, CHUNK);
        if (!read_at(entry->file, entry->preamble_size + at, image + at, count)) return false;
        add_to_hash(&sum, image + at, count);
    }
    return sum == entry->trailer.checksum;
}

static bool read_and_close(nn_cache_entry *entry, unsigned char *image) {
    if (entry->file < 0) return false;
    bool is_intact = image && read_image(entry, image);
    if (entry->has_helper) pthread_join(entry->helper, NULL);
    bool hit = is_intact && entry->preamble_matches;
    if (hit) futimens(entry->file, NULL); /* The least recently used entries go first. */
    if (!hit && image) memset(image, 0, entry->recipe->size);
    close(entry->file);
    return hit;
}

bool nn_cache_end_read(nn_cache_entry *entry, unsigned char *image) {
    if (entry->file < 0) return false;
    bool hit = read_and_close(entry, image);
    if (entry->preamble_matches || !image) return hit;
    /* Either our own entry is damaged, or a model with the same sample has taken the name. */
    uint64_t full_key = full_key_of(entry->recipe);
    if (full_key == entry->trailer.full_key) return false;
    entry->key = full_key;
    open_and_compare(entry);
    return read_and_close(entry, image);
}

static bool append(void *file, const void *data, size_t length) {
    return fwrite(data, 1, length, file) == length;
}

static bool write_entry(FILE *file, const nn_cache_entry *entry, const unsigned char *image) {
    size_t size = entry->recipe->size;
    nn_cache_trailer trailer = {entry->key, full_key_of(entry->recipe)};
    trailer.checksum = checksum_of_keys(&trailer);
    for (size_t at = 0; at < size; at += CHUNK)
        add_to_hash(&trailer.checksum, image + at, MIN(size - at, CHUNK));
    return emit_preamble(entry->recipe, append, file) && append(file, image, size) &&
           append(file, &trailer, sizeof trailer);
}

void nn_cache_write(const nn_cache_entry *entry, const unsigned char *image, size_t limit) {
    if (entry->file_size > limit || !nn_file_size_allowed(entry->file_size)) return;
    nn_cache_draft draft;
    if (!nn_cache_begin_draft(entry->directory, entry->key, limit - entry->file_size, &draft))
        return;
    nn_cache_end_draft(&draft, write_entry(draft.file, entry, image));
}
