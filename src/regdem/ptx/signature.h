// The kernels of a PTX text and their parameters, for checking launch files and writing skeletons.
#pragma once

#include "base/text.h"

typedef struct {
    char *name;
    char type[8]; // "u32", "f64", …; "b8" for a struct. PTX writes int as u32, and a pointer as u64.
    int bytes, alignment;
    bool aggregate; // a struct or vector, passed as an array of bytes
    bool pointer;   // declared .ptr, or used as an address; a u64 without it may still be one
} Parameter;

typedef struct {
    char *name; // mangled, as in the PTX
    Parameter *parameters;
    size_t parameter_count;
    int required_block[3];    // .reqntid, or zeros
    int max_threads;          // .maxntid, or 0
    int min_blocks;           // .minnctapersm, or 0
    int max_registers;        // .maxnreg, or 0
    bool uses_dynamic_shared; // the module declares an .extern .shared array
} Signature;

typedef struct {
    char *name;
    int64_t bytes;
    bool used; // something besides its declaration names it
} ConstantSymbol;

typedef struct {
    Signature *kernels;
    size_t kernel_count;
    ConstantSymbol *constants;             // the module's __constant__ variables, and then its __device__ ones
    size_t constant_count, variable_count; // of the first kind, and of both
} Signatures;

// Free `signatures`, which starts as {0}, either way. Instructions that the pass would refuse are no error here.
bool signatures_read(const char *ptx, Signatures *signatures, Error *err);
void signatures_free(Signatures *signatures);

const Signature *signature_named(const Signatures *signatures, const char *kernel); // NULL where there is none
