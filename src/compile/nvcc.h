// CUDA C++ to PTX by nvcc, for users' sources: it takes host code, standard headers and the user's own flags.
#pragma once

#include "base/text.h"

typedef struct {
    Strings flags;  // those that bear on device code
    char *folder;   // where their paths start; NULL for the present one
    char suffix[2]; // "a" where they compile for an architecture such as sm_90a
} NvccSettings;

bool nvcc_installed(void);

// Keeps those of a command's words that bear on device code for `arch`, such as "sm_90". -G is an error.
bool nvcc_add_flags(NvccSettings *settings, const Strings *words, const char *arch, Error *err);

// Takes the flags and the folder with which a compile_commands.json builds `source`.
bool nvcc_add_compile_command(NvccSettings *settings, const char *database, const char *source, const char *arch,
                              Error *err);

void nvcc_settings_free(NvccSettings *settings);

// Splits a command line as a shell does.
bool shell_words(const char *line, Strings *words, Error *err);

// The two halves of a compilation, between which the text may be edited. The second is cached.
bool nvcc_preprocess(const NvccSettings *settings, const char *arch, const char *path, Text *text, Error *err);
bool nvcc_compile(const NvccSettings *settings, const char *arch, const char *text, char **ptx, Error *err);

// Adds what nvcc would pass to ptxas for these flags.
bool nvcc_ptxas_options(const NvccSettings *settings, const char *arch, Strings *options, Error *err);
