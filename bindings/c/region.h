/* Makes the mappings behind memory objects. The caller releases the region's keeper. */
#pragma once

#include "bindings/c/backend.h"

/* Maps part of a caller's file. The descriptor may be closed afterwards. */
int nn_region_map(int descriptor, size_t offset, size_t size, bool writable, nn_region **region,
                  nn_error *error);

/* Private copies that nobody can change any more, so that what was loaded stays what it was. */
int nn_region_copy_file(int descriptor, nn_region **region, nn_error *error);
int nn_region_copy_bytes(const void *data, size_t size, nn_region **region, nn_error *error);

/* Zeroed, writable and sealed, so that a daemon can use it in place. */
int nn_region_allocate(size_t size, nn_region **region, nn_error *error);

/* NULL if the keeper, which may be NULL, is not a region's. */
const nn_region *nn_region_of(const nn_keeper *keeper);
/* Fails if its file has shrunk, so that using its bytes would raise SIGBUS; or if it is forsaken.
 */
int nn_region_check_file(const nn_region *region, nn_error *error);
