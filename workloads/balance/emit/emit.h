// `sweep --emit`: a CMake project of the best variants, written from the run's records. project/ holds its fixed files.
#pragma once

#include "run/suite.h"

// Refuses, before any work, a folder that cannot take the project.
bool emit_check(const Options *options, Error *err);

// A Suite.finish.
bool emit_project(Records *records, const Options *options, Report *report, Error *err);
