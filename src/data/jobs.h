// How a suite takes INPUT operands: files, directories, generators (gen:…) and named suites (@…).
#pragma once

#include "data/csr.h"
#include "data/inputs.h"
#include "run/suite.h"

// Put these among the axes of a suite that loads datasets.
// clang-format off
#define DATASET_AXES                                                                                                   \
    {.name = "symmetrize", .kind = AXIS_FLAG, .help = "make each graph undirected"},                                   \
    {.name = "input-format", .kind = AXIS_TEXT, .argument = "NAME", .list_choices = list_format_names,                 \
     .help = "the format of every file, whatever its name and contents suggest"},                                      \
    {.name = "edge-columns", .kind = AXIS_TEXT, .argument = "LIST",                                                    \
     .help = "what an edge list's columns are, in order, such as skip,src,dst,weight"},                                \
    {.name = "first-row", .kind = AXIS_TEXT, .argument = "KIND", .choices = "edge,header,size",                        \
     .help = "what an edge list's first row is"},                                                                      \
    {.name = "vertex-ids", .kind = AXIS_TEXT, .argument = "KIND", .choices = "from-0,from-1,renumber,names",           \
     .help = "how an edge list's vertices become rows"},                                                               \
    {.name = "cache-max", .kind = AXIS_BYTES, .fallback = "20G", .incidental = true,                                   \
     .help = "the most that the dataset cache may hold; 0 turns it off"}
// clang-format on

// Plans one job per dataset of options->operands, or of `fallback` (such as "@small") where there are none, and lets
// `declare` add its cases. `spec` (copied; may be NULL) is the start of each job's spec. A file that is missing or
// unreadable still gets its job, which then fails.
bool plan_datasets(Plan *plan, const Options *options, const char *fallback, const cJSON *spec,
                   void (*declare)(PlannedJob *job, const Options *options, void *state), void *state, Error *err);

// The two halves of plan_datasets, for a suite whose cases depend on the input.
bool expand_operands(const Options *options, const char *fallback, Inputs *inputs, Error *err);
PlannedJob *plan_input(Plan *plan, const Options *options, const Input *input, const cJSON *spec);

// Loads the dataset of such a job and sets the job's input hash, and `renumbered` in its cases' metrics where that is
// so. Free it with csr_free.
bool job_dataset(Job *job, Csr *csr, Error *err);

// A Suite.prefetch that loads the next job's dataset in the background, memory allowing. It ignores other jobs.
void prefetch_dataset(const Job *next);
