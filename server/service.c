#include "server/service.h"

#include <malloc.h>

enum { TRIM_DELAY_MS = 500 };

static void trim(uv_timer_t *timer) {
    (void)timer;
    malloc_trim(0);
}

void service_trim_soon(nnd_service *self) {
    if (!uv_is_active((uv_handle_t *)&self->trim_timer))
        uv_timer_start(&self->trim_timer, trim, TRIM_DELAY_MS, 0);
}
