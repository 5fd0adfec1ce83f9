// Lines that Fortran wrote under a format such as (16I5) or (1P,3(1X,E24.16)). Their fields may touch.
#pragma once

#include "data/text/fields.h"

enum { MAX_CARD_FIELDS = 256 };

typedef struct {
    int count, width; // of a full line
    int starts[MAX_CARD_FIELDS], ends[MAX_CARD_FIELDS];
    int scale; // kP before an F: the numbers were multiplied by 10^k
} CardFormat;

// Takes the next format in parentheses off `rest`. False where there is none, or it has more than numbers and blanks.
bool next_card_format(Span *rest, CardFormat *format);

// Appends the first `wanted` numbers of a line to `out`, one a line, as strtod would have them. False where it has not
// just that many. Blanks divide them where they can, since writers in other languages do not keep to the widths.
bool copy_card(const CardFormat *format, Span line, int wanted, bool whole, Text *out);
