/* Weak, so that the other cases still link against, and test, a library that is not nnapid. */
#include <nnapid.h>

#include "harness.h"

#pragma weak nnapid_model_allow_extensions
#pragma weak nnapid_model_set_channel_quantization
#pragma weak nnapid_compilation_set_precision

const Extensions nnapid_extensions = {nnapid_model_allow_extensions,
                                      nnapid_model_set_channel_quantization,
                                      nnapid_compilation_set_precision};
