#pragma once

#include "report/report.h"
#include "workloads/balance/report/groups.h"

// For `auto` and `auto-prepared`, wherever a baseline ran on CSR: a table by dataset for each small group, with what
// the bytes would allow, and one table of geomeans.
void rules_summarise(const Groups *all, Report *report);
