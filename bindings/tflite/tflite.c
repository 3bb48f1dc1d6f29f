/* The nnapid_tflite calls: from a file to a finished model and the description of its ends. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bindings/c/last_error.h"
#include "bindings/tflite/main_graph.h"

/* What an import may allocate: sparse and packed constants grow, and so does a bare graph. */
enum { BASE_BUDGET = 256 << 20, BUDGET_PER_FILE_BYTE = 64 };

struct nnapid_tflite {
    tfl_session storage;
    ANeuralNetworksModel *model;
    tfl_ends ends;
};

typedef struct loader {
    tfl_import import;
    nnapid_tflite_sizes sizes;
    ANeuralNetworksMemory *memory;
    nnapid_tflite *result;
} loader;

static void lower_model(void *context) {
    loader *load = context;
    tfl_import *import = &load->import;
    load->result->ends = tfl_lower_main_graph(import, load->sizes);
    load->result->model =
        tfl_export(import->main, load->memory, import->file.data, import->file.size);
}

/* Moves the descriptions out of the import's memory, which is about to go. */
static void keep_ports(void *context) {
    nnapid_tflite *result = context;
    tfl_ports *lists[] = {&result->ends.inputs, &result->ends.outputs, &result->ends.states};
    for (size_t i = 0; i < NN_COUNT(lists); i++) {
        tfl_ports *list = lists[i];
        list->items = tfl_duplicate(&result->storage, list->items, list->count, sizeof(tfl_port));
        for (tfl_port *item = list->items; item < list->items + list->count; item++) {
            const char *name = item->tensor.name;
            item->tensor.name = tfl_duplicate(&result->storage, name, strlen(name) + 1, 1);
            item->tensor.type.dimensions = item->shape.dims;
        }
    }
}

static int report_failure(const tfl_import *import) {
    const nn_error *error = &import->session.error;
    if (!import->gaps || import->session.fatal)
        return nn_fail(nn_last_error(), error->code, "%s", error->message);
    char text[4096];
    tfl_describe_gaps(import->gaps, text, sizeof text);
    return nn_fail_at_length(ANEURALNETWORKS_BAD_DATA, text);
}

static int load_mapped(loader *load, nnapid_tflite **tflite) {
    const fb_bytes *file = &load->import.file;
    if (memcmp(file->data + 4, "TFL3", 4) != 0)
        return NN_REFUSE(BAD_DATA, "this is not a .tflite model: it lacks the TFL3 mark");
    nnapid_tflite *result = load->result = calloc(1, sizeof *result);
    if (!result) return nn_out_of_memory(nn_last_error());
    result->storage.budget = SIZE_MAX;
    int code = 0;
    if (!tfl_attempt(&load->import.session, lower_model, load))
        code = report_failure(&load->import);
    else if (!tfl_attempt(&result->storage, keep_ports, result))
        code = nn_out_of_memory(nn_last_error());
    tfl_end_session(&load->import.session);
    if (code)
        nnapid_tflite_free(result);
    else
        *tflite = result;
    return code;
}

/* The file is mapped twice: here while it is parsed, and as the memory that the model's weights
 * refer to, which goes when the model and whatever still needs them do. */
static int load_descriptor(int descriptor, size_t size, const nnapid_tflite_sizes *sizes,
                           nnapid_tflite **tflite) {
    if (sizes && sizes->shape_count && !sizes->shapes)
        return NN_REFUSE(UNEXPECTED_NULL, "shapes is NULL");
    if (size < 8) return NN_REFUSE(BAD_DATA, "this is not a .tflite model: it has %zu bytes", size);

    void *data = mmap(NULL, size, PROT_READ, MAP_SHARED, descriptor, 0);
    if (data == MAP_FAILED) return NN_REFUSE(UNMAPPABLE, "cannot map it: %s", strerror(errno));
    loader load = {{.session.budget = BASE_BUDGET + BUDGET_PER_FILE_BYTE * size,
                    .file = {&load.import.session, data, size}},
                   sizes ? *sizes : (nnapid_tflite_sizes){0}};
    int code = ANeuralNetworksMemory_createFromFd(size, PROT_READ, descriptor, 0, &load.memory);
    if (!code) code = load_mapped(&load, tflite);
    ANeuralNetworksMemory_free(load.memory);
    munmap(data, size);
    return code;
}

int nnapid_tflite_open(const char *path, const nnapid_tflite_sizes *sizes, nnapid_tflite **tflite) {
    NN_NOT_NULL(tflite);
    *tflite = NULL;
    NN_NOT_NULL(path);
    struct stat status;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    int code;
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        code = NN_REFUSE(BAD_DATA, "cannot open %s: %s", path, strerror(errno));
    else if (!S_ISREG(status.st_mode))
        code = NN_REFUSE(BAD_DATA, "%s is not a regular file", path);
    else
        code = load_descriptor(descriptor, (size_t)status.st_size, sizes, tflite);
    if (descriptor >= 0) close(descriptor);
    return code;
}

int nnapid_tflite_read(const void *data, size_t size, const nnapid_tflite_sizes *sizes,
                       nnapid_tflite **tflite) {
    NN_NOT_NULL(tflite);
    *tflite = NULL;
    if (size) NN_NOT_NULL(data);
    int descriptor = memfd_create("nnapid-model", MFD_CLOEXEC);
    int code = descriptor >= 0 && tfl_write_at(descriptor, data, size, 0)
                   ? load_descriptor(descriptor, size, sizes, tflite)
                   : NN_REFUSE(OUT_OF_MEMORY, "cannot copy the model: %s", strerror(errno));
    if (descriptor >= 0) close(descriptor);
    return code;
}

void nnapid_tflite_free(nnapid_tflite *tflite) {
    if (!tflite) return;
    ANeuralNetworksModel_free(tflite->model);
    tfl_end_session(&tflite->storage);
    free(tflite);
}

ANeuralNetworksModel *nnapid_tflite_model(const nnapid_tflite *tflite) {
    return tflite ? tflite->model : NULL;
}

static const nnapid_tflite_tensor *port_at(tfl_ports list, uint32_t index) {
    return index < list.count ? &list.items[index].tensor : NULL;
}

const nnapid_tflite_tensor *nnapid_tflite_input(const nnapid_tflite *tflite, uint32_t index) {
    return tflite ? port_at(tflite->ends.inputs, index) : NULL;
}

const nnapid_tflite_tensor *nnapid_tflite_output(const nnapid_tflite *tflite, uint32_t index) {
    return tflite ? port_at(tflite->ends.outputs, index) : NULL;
}

const nnapid_tflite_tensor *nnapid_tflite_state(const nnapid_tflite *tflite, uint32_t index) {
    return tflite ? port_at(tflite->ends.states, index) : NULL;
}
