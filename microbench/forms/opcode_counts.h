// Questions about an object of opcode → count, such as a record's `sass`.
#pragma once

#include "base/json.h"

// The sum of the counts of the opcodes that go on from `stem`, less any /tag, or with NULL of all.
double opcodes_count(const cJSON *opcodes, const char *stem);

// Whether ptxas gave some steps one opcode and others another, so that a figure is that of neither.
bool opcodes_alternate(const cJSON *opcodes);
