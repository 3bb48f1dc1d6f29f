/* Runs a program's stages in a frame. */
#pragma once

#include "runtime/executor/dynamic_stage.h"

nn_program_runner nn_program_run;
