// The modes, and a runner: one of them, set up for one scenario.
#pragma once

#include "measure/measure.h"
#include "workloads/nested/apps/scenario.h"

typedef enum {
    FAMILY_FLAT,
    FAMILY_CDP,
    FAMILY_DTBL,
    FAMILY_WORKLIST,
    FAMILY_IDEAL,
    FAMILY_HOST, // the host launches each child; launch-cost alone has these
    FAMILY_GRAPH,
} Family;

// The grid of a mode's parents or, for dtbl, of its resident kernel.
typedef struct {
    unsigned threads;
    unsigned blocks_per_sm; // 0 for a thread to each parent, or for all the blocks that can be resident
    unsigned lanes, span;   // the threads and the iterations of a piece in a list or a group
    unsigned own;           // dtbl: a group of up to this many pieces stays in its block
    unsigned slot;          // dtbl: the threads that a slot of the table has work for
    unsigned room;          // dtbl: the pieces that a block can hold
    unsigned registers;     // dtbl: the cap on its kernel's, 40 or 32; 0 for none
    unsigned warp_lists;    // worklist: 1 where each warp of parents takes room by itself, and not their block
    unsigned serial;        // 1 where its kernels do not overlap, though the GPU could
} GridShape;

// Its device code has the kernel `parents` and, if the host launches any, `children`.
typedef struct {
    const char *name, *summary;
    Family family;
    Role role;
    const GridShape *shapes; // to try, ending with {0}; the threshold is chosen under the first
    unsigned team_threads;   // the fewest that share one launch; 0 where launches are not aggregated
    bool shares;             // its threshold says which loops a whole warp runs
    bool follows_up;         // its children run after the parents' kernel
} Mode;

extern const Mode modes[]; // ends with {0}

const Mode *mode_named(const char *name); // NULL where there is none

static inline bool mode_has_parents(const Mode *mode) {
    return mode->family != FAMILY_HOST && mode->family != FAMILY_GRAPH;
}

static inline bool mode_has_threshold(const Mode *mode) {
    return mode->family != FAMILY_FLAT || mode->shares;
}

// What the tuner chooses. It has no padding, so memcmp compares two.
typedef struct {
    unsigned threshold;
    GridShape shape;
} Choice;

// The forms of a kernel; see kernels.cuh.
typedef enum { FORM_TIMED, FORM_COUNTED, FORM_ALWAYS, FORM_NEVER, FORM_NEVER_COUNTED, FORM_40, FORM_32, FORMS } Form;
extern const char *const form_suffixes[FORMS];

typedef struct {
    Scenario *scenario;
    Case *c;
    const Mode *mode;
    Arena arena;
    CUfunction parents[FORMS], children[FORMS];
    unsigned share; // from --share, or NEVER
    Choice choice;
    ModeArgument argument;
    Arena room;           // for pieces
    CUdeviceptr counters; // of worklist's lists
    unsigned *round_ends; // ideal: where each round's recorded pieces end
    CUgraphExec graph;    // of a timed repetition, where the mode has one
    int64_t graph_kernels;
    bool counting; // launches use the counted kernels
    bool watching; // the host stops to see what waits for each follow-up launch
    struct {
        uint64_t kernels, follow_ups, follow_up_slots;
    } host_counts;
} Runner;

// These two need the fields down to `mode`, and `share`. `defines` holds text that the source points to.
Source runner_source(const Runner *runner, Strings *defines);
bool runner_open(Runner *runner, const Binary *binary, Error *err);
void runner_free(Runner *runner);

Form runner_form(const Runner *runner);

// Whether it launches nothing, and runs the kernel of `flat`.
static inline bool runner_is_flat(const Runner *runner) {
    Form form = runner_form(runner);
    return form == FORM_NEVER || form == FORM_NEVER_COUNTED || !mode_has_threshold(runner->mode);
}

// Whether its groups are of blocks, and not of teams.
static inline bool runner_has_whole_blocks(const Runner *runner) {
    return runner->mode->family == FAMILY_DTBL && runner->scenario->application == &launch_cost_application;
}

bool runner_can_overlap(const Runner *runner);        // its kernels, by programmatic dependent launch
const GridShape *runner_shapes(const Runner *runner); // its mode's, as they suit the application

// Takes on a choice, under which at most `blocks` child blocks are launched in a repetition.
bool runner_choose(Runner *runner, Choice choice, uint64_t blocks, Error *err);

Contender runner_contender(Runner *runner);

// Reads the device's error word and, where it is set, explains it and makes the runner fit for use again.
bool runner_check_error(Runner *runner, Error *err);

// For the modes' own parts.

// What one kernel gets.
typedef struct {
    App app;
    ModeArgument mode;
    CUdeviceptr pieces;
} Arguments;

Arguments runner_arguments(const Runner *runner, unsigned round);
bool runner_launch_parents(Runner *runner, Sequence *sequence, Arguments *arguments, Error *err);
enum { RESIDENT = 0 }; // as `blocks`: all that can be resident
bool runner_launch_children(Runner *runner, Sequence *sequence, unsigned blocks, Arguments *arguments, Error *err);
bool runner_make_room(Runner *runner, uint64_t pieces, unsigned lists, Error *err);

unsigned runner_shared_bytes(const Runner *runner, unsigned threads); // dynamic, of a block
