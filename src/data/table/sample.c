#include "data/table/sample.h"

// A spreadsheet puts a comment in quotes where it holds the separator.
static bool is_empty_row(Span line) {
    Span cells[2];
    int count = split_row(line, row_separator(line), cells, 2);
    return count == 0 || (count == 1 && (span_starts(line, "\"#") || span_starts(line, "\"%")));
}

void sample_table(Span lines, int64_t line, Sample *sample) {
    int votes[128] = {0};
    sample->count = sample->first = 0;
    sample->separator = ' ';
    for (Span text; sample->count < SAMPLE_ROWS && next_line(&lines, &text);) {
        Row row = {span_trim(text), ++line, *text.at == '\t'};
        if (row.text.at == row.text.end || starts_comment(row.text) || is_empty_row(row.text))
            continue;
        sample->rows[sample->count++] = row;
        char separator = row_separator(row.text);
        if (++votes[(int)separator] >= votes[(int)sample->separator])
            sample->separator = separator;
    }
}

int sample_cells(const Sample *sample, int row, Span *cells) {
    return split_row(sample->rows[row].text, sample->separator, cells, MAX_COLUMNS + 1);
}

int sample_width(const Sample *sample, int row) {
    Span cells[MAX_COLUMNS + 1];
    return sample_cells(sample, row, cells);
}

static Span cell_at(const Sample *sample, int row, int column) {
    Span cells[MAX_COLUMNS + 1];
    return column < split_row(sample->rows[row].text, sample->separator, cells, MIN(column, MAX_COLUMNS) + 1)
               ? cells[column]
               : span_of("");
}

double column_share(const Sample *sample, int column, bool (*test)(Span cell)) {
    int passed = 0;
    for (int row = sample->first; row < sample->count; row++)
        passed += test(cell_at(sample, row, column));
    return (double)passed / MAX(sample->count - sample->first, 1);
}

bool column_counts_up(const Sample *sample, int column) {
    int64_t start = 0, value;
    for (int row = sample->first; row < sample->count; row++) {
        if (!whole_number(cell_at(sample, row, column), &value))
            return false;
        start = row == sample->first ? value == 1 : start;
        if (value != start + row - sample->first)
            return false;
    }
    return true;
}

bool columns_meet(const Sample *sample, int one, int other) {
    Span ones[SAMPLE_ROWS], others[SAMPLE_ROWS];
    for (int row = sample->first; row < sample->count; row++) {
        ones[row] = cell_at(sample, row, one);
        others[row] = cell_at(sample, row, other);
        for (int earlier = sample->first; earlier < row; earlier++)
            if (span_equal(ones[earlier], others[row]) || span_equal(others[earlier], ones[row]))
                return true;
    }
    return false;
}

// In a path or a ring, the second column counts up as well.
bool looks_numbered(const Sample *sample) {
    int steps = 0, rows = sample->count - sample->first;
    for (int row = sample->first; row < sample->count; row++) {
        int64_t number, next;
        steps += whole_number(cell_at(sample, row, 0), &number) && whole_number(cell_at(sample, row, 1), &next) &&
                 (next == number + 1 || next == number - 1);
    }
    return rows >= CONVINCING_ROWS && steps < rows - 1 && column_counts_up(sample, 0);
}

bool sample_holds(const Sample *sample, int from, Span cell) {
    for (int row = from; row < sample->count; row++) {
        Span cells[MAX_COLUMNS + 1];
        for (int i = sample_cells(sample, row, cells); i-- > 0;)
            if (span_equal(cells[i], cell))
                return true;
    }
    return false;
}
