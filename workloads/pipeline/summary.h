// The suite's tables for people.
#pragma once

#include "record/records.h"
#include "report/report.h"

void pipeline_tabulate(Records *records, Report *report);
void pipeline_summarise(Records *records, Report *report);
void pipeline_findings(Records *records, Report *report);
