// Whether saved records make up whole runs, each once.
#pragma once

#include "record/records.h"

// Adds a sentence for each plan that has shards missing or unfinished, and for what merging could distort: cases that
// are there twice, inputs that changed, and different seeds.
void coverage_check(Records *records, Strings *warnings);
