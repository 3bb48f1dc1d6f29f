#include "runtime/executor/buffer.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/weights/pages.h"

void *nn_buffer_yield(nn_buffer *buffer, nn_allowance *allowance) {
    void *own = buffer->own;
    nn_allowance_return(allowance, buffer->own_length);
    buffer->own = NULL;
    buffer->own_length = 0;
    return own;
}

void nn_buffer_free(nn_buffer *buffer, nn_allowance *allowance) {
    free(nn_buffer_yield(buffer, allowance));
}

int nn_buffer_fit(nn_buffer *buffer, const nn_tensor *like, const nn_run *run) {
    size_t bytes = nn_tensor_bytes(like);
    buffer->tensor = *like;
    buffer->tensor.data = buffer->offered;
    if (buffer->offered && bytes <= buffer->offered_length &&
        (uintptr_t)buffer->offered % nn_type(like->type)->size == 0)
        return 0;
    if (bytes >= buffer->own_length) {
        nn_buffer_free(buffer, run->allowance);
        NN_TRY(nn_allowance_take(run->allowance, bytes + 1, run->error));
        buffer->own = buffer->is_sparse ? nn_allocate_untouched(bytes + 1) : calloc(bytes + 1, 1);
        if (!buffer->own) {
            nn_allowance_return(run->allowance, bytes + 1);
            return nn_out_of_memory(run->error);
        }
        buffer->own_length = bytes + 1;
    }
    buffer->tensor.data = buffer->own;
    return 0;
}

int nn_buffer_assign(nn_buffer *buffer, const nn_tensor *source, const nn_run *run) {
    if (source->omitted) {
        buffer->tensor = *source;
        return 0;
    }
    NN_TRY(nn_buffer_fit(buffer, source, run));
    if (nn_tensor_bytes(source))
        memmove(buffer->tensor.data, source->data, nn_tensor_bytes(source));
    return 0;
}
