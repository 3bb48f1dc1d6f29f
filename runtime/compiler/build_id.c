#include "runtime/compiler/build_id.h"

#include <link.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static nn_build_id this_build;
static bool has_build_id;

static void take_build_id(const unsigned char *notes, size_t size, size_t alignment) {
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
        const ElfW(Nhdr) *note = (const void *)(notes + at);
        size_t value = (at + sizeof *note + note->n_namesz + alignment - 1) & ~(alignment - 1);
        if (note->n_type == NT_GNU_BUILD_ID && note->n_descsz <= sizeof this_build.bytes) {
            memcpy(this_build.bytes, notes + value, note->n_descsz);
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

const nn_build_id *nn_this_build(void) {
    return has_build_id ? &this_build : NULL;
}
