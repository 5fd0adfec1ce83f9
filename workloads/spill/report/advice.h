// What to do about one kernel, from its records.
#pragma once

#include "report/report.h"
#include "workloads/spill/report/kernels.h"

// Names the exact edit where a cap wins beyond the noise, and what demotion adds to it. Needs the default's record.
void spill_advise(const KernelRecords *kernel, Report *report);
