/* Constants objects: a list of large constants for models to refer to. Each is either uploaded, or
 * claimed from the archive by proving that the client has the very same bytes.
 *
 * A proof is a digest under a key that is drawn after the candidates are chosen. So knowing about
 * another client's weights gains nobody access to them, and nobody can plant a look-alike. */
#pragma once

#include "server/archive.h"
#include "server/request.h"

typedef struct nnd_constants nnd_constants;

request_handler constants_create;
request_handler constants_fill; /* For both claims and uploads. */

/* Valid while the object lives. */
int constants_get(const nnd_constants *constants, uint32_t index, const nnd_constant **constant,
                  nn_error *error);
/* Whether keeping them for later clients costs no memory. */
bool constants_are_in_files(const nnd_constants *constants);
