// What the sweep's records say, for people.
#pragma once

#include "record/records.h"
#include "report/report.h"

void sweep_tabulate(Records *records, Report *report);
void sweep_summarise(Records *records, Report *report);
void sweep_findings(Records *records, Report *report);
