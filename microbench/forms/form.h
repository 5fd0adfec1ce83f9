// One instruction form: a step of PTX, its registers and its settings. docs/latency-forms.md defines them.
#pragma once

#include "base/text.h"

// Ways to repeat a step. ptxas folds some plain repetitions, such as two additions into one IADD3.
typedef enum {
    CHAIN_PLAIN,   // x = f(x, a) every time
    CHAIN_CROSSED, // x and a change places at every step
    CHAIN_GUARDED, // steps run under predicates that are true, which ptxas cannot know
    CHAIN_KINDS
} ChainKind;
extern const char *const chain_names[CHAIN_KINDS];

// A step's registers are the letters a to z.
enum {
    LETTERS = 26,
    PREDICATE_BITS = 1,
    MAX_BLOCK_THREADS = 1024,
    MAX_CLUSTER = 8,
    MAX_TENSOR_RANK = 5,
    MAX_SPECIFIC_SMS = 3
};
typedef struct {
    int bits;      // 0 where the form does not use this letter
    int count;     // 0 for one register; otherwise `x` stands for the vector {x0, x1, …}
    bool is_float; // its value is written as an f32 or f64 literal
    char value[40];
} Register;

typedef struct {
    char *name, *class_name;
    char *step, *setup; // PTX
    char *helper;       // the form that closes the chain and whose cost is subtracted, or NULL
    char *expect;       // for a step with no register result: its SASS opcodes in order, as "A,B/C"; else NULL
    char *pipe;         // of an opcode: its pipe, where that is named and not measured; else NULL
    Register registers[LETTERS];
    ChainKind chain; // the one to try first
    int lowest_sm;
    bool specific; // it exists on `specific_sms` alone, and needs the suffix a
    int specific_sms[MAX_SPECIFIC_SMS];
    int box[MAX_TENSOR_RANK]; // the extents of the tile that %map describes; 0 beyond its rank
    int threads;              // that run the chain together; 0 for one warp
    int cluster;              // blocks that run it together; 0 for one block and no cluster
    int steps;                // in the short chain
    bool steady;              // x must end as it began, which shows that the operands stayed on the intended path
    bool built_in;
    bool interleaved; // see catalog_add_interleaved
    bool noisy;       // the registers a and b, and shared memory, hold random finite numbers
} Form;

// Fills a form that starts as {0} from "[KEY=VALUE]... STEP [setup: PTX]". Free it whether or not this succeeds.
bool form_read(Form *form, const char *body, Error *err);
Form form_copy(const Form *form);
void form_free(Form *form);

bool form_mentions(const Form *form, const char *word);

// Whether it mentions one of the names that we provide, and does not declare a register of that name itself.
bool form_uses(const Form *form, const char *name);

// ERROR_SKIPPED, with what it needs, unless this architecture has the form.
bool form_supported(const Form *form, int sm, Error *err);
ShortText form_needs(const Form *form); // "sm_80", "sm_100a or sm_120a", or ""

// Whether the form is only for architectures newer than any on which the project has run.
bool form_never_run(const Form *form);

// Runs of blanks become one space, so that the layout of a row changes nothing. The caller frees it.
char *squeeze_blanks(const char *text);

// The letter of the register that starts at `at` in `ptx`, as in "x" or "x2", or 0.
char register_at(const char *ptx, const char *at);

// The letters t to w are neither initialised nor kept.
static inline bool is_temporary(char letter) {
    return letter >= 't' && letter <= 'w';
}
