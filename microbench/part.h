// The latency suite is made of parts. Each plans and runs jobs of its own, and is one row of `parts` in suite.c.
#pragma once

#include "run/suite.h"

// Where a part names what it can measure.
typedef struct Listing Listing;
void listing_add(Listing *listing, const char *class_name, const char *variant, const char *needs);

typedef struct {
    const char *name; // in its jobs' spec
    void (*list)(Listing *listing);
    bool (*plan)(Plan *plan, const Options *options, Error *err);
    bool (*run)(Job *job, Error *err);
    // Optional: fills the compile cache, on a thread of its own, while the job before runs. Errors wait for `run`.
    void (*precompile)(const Target *target);
} Part;

extern const Part instructions_part, opcodes_part, register_banks_part, instruction_cache_part, peak_part,
    hierarchy_part, bandwidth_part, tlb_part, l2_map_part;

// A new spec for a job of this part.
static inline cJSON *part_spec(const Part *part) {
    return json_set_text(cJSON_CreateObject(), "part", part->name);
}

// Whether --class selects this class. With --ptx or --catalog, only the classes that the user names are added.
bool class_selected(const Options *options, const char *class_name);

// The job's pending case of this variant, or NULL.
Case *pending_case(const Job *job, const char *variant);
