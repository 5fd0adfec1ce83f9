// Progress and a time estimate on standard error: one changing line on a terminal, else a line now and then.
#pragma once

#include "base/text.h"

typedef struct {
    double started_at, shown_at;
    bool terminal, visible;
} Progress;

Progress progress_start(void);
bool progress_due(const Progress *progress);

// `fraction` is the share of the work that is done.
void progress_show(Progress *progress, size_t cases_done, size_t case_count, double fraction, const char *activity);

void progress_clear(Progress *progress);

ShortText human_duration(double seconds);
