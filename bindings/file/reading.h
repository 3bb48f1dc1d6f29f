/* What a format's reader is given, and what it reports: one entry of a model file, as a graph with
 * named ports. The caller's sizes, batches and the refusal of what is lacking are dealt with here,
 * for every format alike. A reader may be run more than once on the same bytes. */
#pragma once

#include <nnapid.h>

#include "bindings/file/metadata.h"
#include "runtime/builder/batch.h"

typedef struct file_port {
    const char *name;
    const char *alias; /* Its name in the signature; may be NULL. */
    nb_value *value;
    /* What a port of plain integers stands for, if the file says so. */
    float scale;
    int32_t zero_point;
    /* Of an output: what the file says of its shape, which is told to users but never relied on. */
    const nn_shape *claimed;
} file_port;

/* An input as the file declares it. */
typedef struct file_input {
    file_port port;        /* With no value yet. */
    nn_tensor tensor;      /* Its sizes may be open. */
    const nn_shape *usual; /* The sizes that the file stores for open ones; may be NULL. */
} file_input;

typedef struct file_ports {
    file_port *items;
    uint32_t count;
} file_ports;

/* Which outputs the caller wants fed to which inputs. */
typedef struct file_carry {
    const nnapid_tflite_feed *feeds; /* NULL for those that are named as a cache's are. */
    uint32_t count;
    /* May be NULL. Readings mark each feed's output, then its input; with no feeds, the first two.
     */
    bool *is_found;
} file_carry;

/* Part of a private copy of a file. The keeper outlives the reading. */
typedef struct file_bytes {
    const unsigned char *data;
    size_t size;
    nn_keeper *keeper;
} file_bytes;

typedef struct file_reading {
    nb_session session;
    const unsigned char *data; /* A private copy of the file, which `keeper` keeps. */
    size_t size;
    nn_keeper *keeper;
    struct file_source *source;
    const char *signature;   /* The entry to read; NULL for the first, which the reader may name. */
    const file_carry *carry; /* May be NULL. */
    nb_graph *graph;

    /* The rest is filled through the calls below. */
    nnapid_tflite_sizes sizes;
    bool leaves_sizes_open, resizes_plainly, has_usual_sizes;
    nb_batching batching;
    bool *takes_batch;
    file_ports inputs, outputs, states, next_states;
    uint32_t carried_count; /* The last of the states. */
    const char **signatures;
    uint32_t signature_count;
    struct file_gap *gaps;
    bool *has_read_other;
    /* A container's reader sets this if it holds what its model would keep in another file. */
    file_bytes enclosed;
} file_reading;

typedef struct file_format {
    bool (*recognizes)(const unsigned char *data, size_t size);
    /* Declares the inputs, writes the graph and adds the outputs. It does not finish the graph. */
    void (*read)(file_reading *reading);
    void (*read_metadata)(file_metadata *metadata); /* May be NULL. */
} file_format;

/* Every input at once, before any state. Gives their values, at the sizes that the caller chose. */
nb_values file_declare_inputs(file_reading *reading, const file_input *inputs, uint32_t count);
void file_add_output(file_reading *reading, file_port port);
/* What the entry carries from run to run: `port.value` is an nb_input, and `next` its successor. */
void file_add_state(file_reading *reading, file_port port, nb_value *next);
/* Lists one of the file's named entries. */
void file_add_signature(file_reading *reading, const char *name);

/* Notes something that the model needs and that cannot run, so that the reader can go on and the
 * refusal list everything. Each name is listed once. `reason` may be NULL. */
void file_note_gap(file_reading *reading, const char *name, const char *reason);
/* Writes the sentence that refuses the model. */
void file_describe_gaps(const file_reading *reading, char *text, size_t room);

/* `length` bytes from `offset` on of a file beneath the model's folder. Each such file raises the
 * session's budget as the model's own size did. */
file_bytes file_read_other(file_reading *reading, const char *location, uint64_t offset,
                           uint64_t length);

/* What a reading may allocate: sparse and packed constants grow, and so does a bare graph. */
enum { FILE_BASE_BUDGET = 256 << 20, FILE_BUDGET_PER_BYTE = 64 };
