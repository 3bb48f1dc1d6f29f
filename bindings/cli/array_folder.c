#include "bindings/cli/array_folder.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bindings/cli/files.h"
#include "bindings/cli/inputs.h"
#include "bindings/cli/npy.h"

static char *array_path(const char *directory, const char *role, uint32_t index) {
    return cli_format("%s/%s_%u.npy", directory, role, index);
}

char *cli_output_path(const char *directory, uint32_t index) {
    return array_path(directory, "output", index);
}

/* Visits the files that array_path names for indexes from `first` on. */
static void visit_from(const char *directory, const char *role, uint32_t first,
                       void (*visit)(const char *path)) {
    DIR *folder = opendir(directory);
    if (!folder) return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *digits = strchr(entry->d_name, '_');
        uint32_t index = digits ? (uint32_t)strtoul(digits + 1, NULL, 10) : 0;
        char *path = array_path(directory, role, index);
        if (index >= first && strcmp(path + strlen(directory) + 1, entry->d_name) == 0) visit(path);
        free(path);
    }
    closedir(folder);
}

static void write_arrays(const char *directory, const char *role, cli_tensors tensors) {
    cli_make_directory(directory);
    cli_file *files = cli_allocate(tensors.count, sizeof *files);
    char(*headers)[NPY_HEADER_ROOM] = cli_allocate(tensors.count, sizeof *headers);
    for (uint32_t i = 0; i < tensors.count; i++) {
        const cli_tensor *tensor = &tensors.items[i];
        size_t length =
            npy_write_header(headers[i], tensor->element, tensor->rank, tensor->dimensions);
        files[i] =
            (cli_file){array_path(directory, role, i),
                       {{(unsigned char *)headers[i], length}, {tensor->data, tensor->bytes}}};
    }
    cli_write_files(files, tensors.count);
    for (uint32_t i = 0; i < tensors.count; i++) free((void *)files[i].path);
    free(headers);
    free(files);
}

static void remove_output(const char *path) {
    if (unlink(path) && errno != ENOENT)
        cli_fail("cannot remove %s, of an earlier run: %s", path, strerror(errno));
}

void cli_write_outputs(const cli_model *model, const char *directory) {
    write_arrays(directory, "output", model->outputs);
    visit_from(directory, "output", model->outputs.count, remove_output);
}

static void refuse_state(const char *path) {
    cli_fail("the model has no state for %s, so that folder is another model's", path);
}

void cli_read_states(const cli_model *model, const char *directory) {
    visit_from(directory, "state", model->states.count, refuse_state);
    for (uint32_t i = 0; i < model->states.count; i++) {
        char *path = array_path(directory, "state", i);
        if (access(path, F_OK) == 0 || errno != ENOENT)
            cli_read_input(model->options, path, &model->states.items[i]);
        free(path);
    }
}

void cli_write_states(const cli_model *model, const char *directory) {
    write_arrays(directory, "state", model->next_states);
}
