// A cache's lines, sectors and ways, once the curve has given its capacity.
#pragma once

#include "microbench/memory/chase.h"

// Adds `line_bytes`, `fetch_bytes`, `sector_bytes` and `ways`, where the walks show them, or else `ways_unknown`.
// `recorded` measures the walks that are points of the curve.
bool describe_geometry(Chaser *chaser, Load load, const Meter *recorded, const Plateau *level, cJSON *metrics,
                       Error *err);
