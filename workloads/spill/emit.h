// --emit: a build as files that another program can load. examples/spill/load.c does.
#pragma once

#include "workloads/spill/variants.h"

// Writes NAME.best.ptx, NAME.best.cubin and, with how to launch them, NAME.best.json, and a stand-in for ptxas.
// Adds the metric `emitted`.
bool emit_variant(const char *folder, const Variants *variants, const Variant *variant, cJSON *metrics, Error *err);
