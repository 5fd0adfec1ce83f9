// Accel-Sim's two configuration files, from the latency records of one GPU. docs/accel-sim.md gives the rules.
#pragma once

#include "record/records.h"

enum { ACCEL_SIM_FILES = 2 };
extern const char *const accel_sim_names[ACCEL_SIM_FILES];

// Appends each file's text, and to `notes` what the user should know of them. An error names every record that is
// missing, and the command that measures them.
bool accel_sim_configure(Records *records, Text files[ACCEL_SIM_FILES], Strings *notes, Error *err);
