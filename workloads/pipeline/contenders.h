// One job of the suite: every chosen model of one pipeline at one size.
#pragma once

#include "run/job.h"

bool pipeline_measure(Job *job, Error *err);
