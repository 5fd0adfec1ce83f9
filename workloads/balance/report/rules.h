#pragma once

#include "report/report.h"
#include "workloads/balance/report/groups.h"

// One table, with a row for `auto` and for `auto-prepared` in each group that has a baseline on CSR.
void rules_summarise(const Groups *all, Report *report);
