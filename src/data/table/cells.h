// How a row of a table divides into cells, and what a cell may be.
#pragma once

#include "data/text/fields.h"

enum { MAX_COLUMNS = 32 };

// What separates this row: a comma, semicolon, bar or tab, or a space, which stands for any run of blanks.
char row_separator(Span line);

// Splits a row into at most `most` cells, without their quotes and blanks. Empty cells at the end do not count. Nothing
// separates within quotes, or within a cell that opens with a bracket, as Python's tuples and dictionaries do.
int split_row(Span line, char separator, Span *cells, int most);

// Whether a cell is text that could not be a weight, however spelled.
bool is_word(Span cell);

// A date or a time of day, written out.
bool is_date(Span cell);

// A number that would be a Unix time from 1985 to 2040, in seconds or a thousandth, millionth or billionth of one.
bool is_unix_time(Span cell);

// NetworkX's dictionary of an edge's attributes.
bool is_dictionary(Span cell);

// Its value for 'weight', without a wrapper such as np.float64(…). False where it has none.
bool dictionary_weight(Span dictionary, Span *value);
