// Taking one kernel out of a module, recognising it in another, and putting a tuned build in its place.
#pragma once

#include "base/hash.h"
#include "regdem/ptx/module.h"

// Every text that these give is the caller's to free.

// The module less its other kernels, which ptxas would spend its time on. Those that something refers to stay.
char *module_with_only(const PtxModule *module, const PtxFunction *kernel);

// Of the kernel and the functions that it reaches. Layout, comments, line information, the numbers of labels and the
// module's other contents do not count.
Hash kernel_fingerprint(const PtxModule *module, const PtxFunction *kernel);

// The module with the kernel `name` as `tuned` has it, which must have been made from a kernel of the same fingerprint.
// That kernel loses its line information, and the module takes `tuned`'s version and target where those are newer or
// more specific. NULL on an error.
char *ptx_splice(const char *ptx, const char *tuned, const char *name, Error *err);
