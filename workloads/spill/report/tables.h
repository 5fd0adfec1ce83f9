// What the spill suite prints.
#pragma once

#include "record/records.h"
#include "report/report.h"

void spill_tabulate(Records *records, Report *report);
void spill_summarise(Records *records, Report *report);
void spill_findings(Records *records, Report *report);
