/* Weak, so that the other cases still link against, and test, a library that is not nnapid. */
#include <nnapid.h>

#include "harness.h"

#pragma weak nnapid_model_allow_extensions
#pragma weak nnapid_model_set_channel_quantization

const Extensions nnapid_extensions = {nnapid_model_allow_extensions,
                                      nnapid_model_set_channel_quantization};
