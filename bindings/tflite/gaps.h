/* What a model needs that nnapid cannot run, gathered so that one refusal can list it all. */
#pragma once

#include "bindings/tflite/session.h"

typedef struct tfl_gap tfl_gap;

/* Adds an operator to the list, unless it is there. `reason` is NULL for an unknown operator. */
void tfl_note_gap(tfl_session *session, tfl_gap **gap, int32_t builtin, const char *custom_name,
                  const char *reason);
void tfl_describe_gaps(const tfl_gap *gaps, char *text, size_t room);
