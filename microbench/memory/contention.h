// The cases of the class "memory" in which threads contend for one word.
#pragma once

#include "microbench/memory/chase.h"
#include "microbench/part.h"

void contention_list(Listing *listing);
void contention_plan(PlannedJob *job);
bool is_contention(const Case *c);
bool contention_run(Chaser *chaser, Case *c, Error *err);
