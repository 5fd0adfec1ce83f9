// The host side of BFS and SSSP, under any algorithm and schedule.
#pragma once

#include "workloads/balance/portable/variant.h"

extern const Variant traversal_variant;

// The algorithm that a choice was made for.
const char *traversal_algorithm(const Choice *choice);
