// A pipeline is one unit, which takes one core seconds to compile. The other cores compile what is needed later.
#pragma once

#include "run/options.h"
#include "workloads/pipeline/program.h"

// program_read and program_build. Meanwhile it fills the compile cache with the same kernels of the next applications
// of the run and, if `dynamic`, with their kernels of that model and its own.
bool program_build_and_precompile(Program *program, unsigned kinds, bool dynamic, const Options *options, Error *err);
