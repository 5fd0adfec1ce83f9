// Finds the partitions of L2 in a table of latencies, with a row for each SM and a column for each line.
#pragma once

#include "base/memory.h"

typedef struct {
    int count;                      // 0 where the table shows none
    double near_cycles, far_cycles; // means
    int *of_sm, *of_line;           // numbered from 0, in the order of the SMs
} Partitions;

// There are partitions where the latencies fall into a near and a far group with a clear gap between them, SMs agree in
// groups on which lines are near, and each line is near to one group.
Partitions partitions_find(const double *cycles, int sms, int lines);
void partitions_free(Partitions *partitions);
