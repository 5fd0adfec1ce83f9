// A report as plain text or Markdown.
#include "record/utf8.h"
#include "report/blocks.h"

#include <ctype.h>

enum { PAGE_COLUMNS = 100, COLUMN_GAP = 2, LABEL_COLUMNS = 10 };

static void repeat(Text *out, char character, size_t count) {
    for (size_t i = 0; i < count; i++)
        text_append_bytes(out, &character, 1);
}

static void wrap(const Block *block, Text *out) {
    size_t indent = block->label ? LABEL_COLUMNS : 0;
    if (block->label)
        text_printf(out, "%-*s ", LABEL_COLUMNS - 1, block->follows ? "" : block->label);
    SCOPED(strings_free) Strings words = strings_split(block->text, " ");
    for (size_t i = 0, column = indent; i < words.count; i++) {
        size_t width = utf8_width(words.items[i]);
        if (i > 0 && column + 1 + width > PAGE_COLUMNS) {
            column = block->label ? indent + COLUMN_GAP : 0;
            text_printf(out, "\n%*s", (int)column, "");
        } else if (i > 0) {
            text_append(out, " ");
            column++;
        }
        text_append(out, words.items[i]);
        column += width;
    }
    text_append(out, "\n");
}

static void plain_row(const Table *table, const Strings *row, const size_t *widths, Text *out) {
    size_t owed = 0; // blanks are written only once something follows them
    for (size_t i = 0; i < table->column_count; i++) {
        const char *cell = row_cell(row, i);
        size_t padding = widths[i] - utf8_width(cell), before = table->aligns[i] == ALIGN_RIGHT ? padding : 0;
        owed += before;
        if (*cell) {
            repeat(out, ' ', owed);
            text_append(out, cell);
            owed = 0;
        }
        owed += padding - before + COLUMN_GAP;
    }
    text_append(out, "\n");
}

static void plain_table(const Table *table, Text *out) {
    SCOPED_FREE size_t *widths = xcalloc(table->column_count, sizeof *widths);
    for (size_t i = 0; i < table->column_count; i++) {
        widths[i] = utf8_width(table->headers.items[i]);
        for (size_t row = 0; row < table->row_count; row++) {
            size_t width = utf8_width(row_cell(&table->rows[row], i));
            widths[i] = MAX(widths[i], width);
        }
    }
    plain_row(table, &table->headers, widths, out);
    for (size_t i = 0; i < table->column_count; i++) {
        bool last = i + 1 == table->column_count;
        repeat(out, '-', last ? MIN(widths[i], PAGE_COLUMNS / 2) : widths[i]);
        repeat(out, last ? '\n' : ' ', last ? 1 : COLUMN_GAP);
    }
    for (size_t row = 0; row < table->row_count; row++)
        plain_row(table, &table->rows[row], widths, out);
}

static void shortened_table(const Table *table, Text *out) {
    Table shown = *table;
    SCOPED_FREE Strings *rows = shown.rows = xcalloc(table->row_count, sizeof *rows);
    for (size_t row = 0, next = 0; row < table->row_count; row++) {
        for (size_t column = 0; column < table->rows[row].count; column++) {
            bool is_short = next < table->short_count && table->short_cells[next].row == row &&
                            table->short_cells[next].column == column;
            strings_add(&rows[row], "%s", is_short ? table->short_cells[next++].text : table->rows[row].items[column]);
        }
    }
    plain_table(&shown, out);
    for (size_t row = 0; row < table->row_count; row++)
        strings_free(&rows[row]);
}

void render_plain(const Block *block, Text *out) {
    if (block->kind == BLOCK_LISTING) {
        text_append(out, block->text);
    } else if (block->kind == BLOCK_HEADING) {
        text_printf(out, "%s\n", block->text);
        repeat(out, '=', utf8_width(block->text));
        text_append(out, "\n");
    } else if (*block->text) {
        wrap(block, out);
    }
    if (block->table)
        (block->table->short_count ? shortened_table : plain_table)(block->table, out);
}

static void markdown_escape(const char *text, Text *out) {
    for (const char *at = text; *at; at++) {
        bool inside_word = *at == '_' && at > text && isalnum((unsigned char)at[-1]) && isalnum((unsigned char)at[1]);
        if (strchr("<>&", *at))
            text_append(out, *at == '<' ? "&lt;" : *at == '>' ? "&gt;" : "&amp;");
        else
            text_printf(out, "%s%c", strchr("\\`*_[]|~#$", *at) && !inside_word ? "\\" : "", *at);
    }
}

// A paragraph stays on one line, so only its start could be taken for a list or for code.
static void markdown_paragraph(const char *text, Text *out) {
    text += strspn(text, " ");
    size_t digits = strspn(text, "0123456789");
    char mark = text[digits];
    if (mark && (digits ? strchr(".)", mark) && text[digits + 1] == ' ' : strchr("+-", mark) != NULL)) {
        text_printf(out, "%.*s\\", (int)digits, text);
        text += digits;
    }
    markdown_escape(text, out);
    text_append(out, "\n");
}

static void markdown_row(const Table *table, const Strings *row, Text *out) {
    for (size_t i = 0; i < table->column_count; i++) {
        text_append(out, "| ");
        markdown_escape(row_cell(row, i), out);
        text_append(out, " ");
    }
    text_append(out, "|\n");
}

static void markdown_table(const Block *block, Text *out) {
    const Table *table = block->table;
    if (*block->text) {
        markdown_paragraph(block->text, out);
        text_append(out, "\n");
    }
    markdown_row(table, &table->headers, out);
    for (size_t i = 0; i < table->column_count; i++)
        text_append(out, table->aligns[i] == ALIGN_RIGHT ? "|--:" : "|---");
    text_append(out, "|\n");
    for (size_t row = 0; row < table->row_count; row++)
        markdown_row(table, &table->rows[row], out);
}

static void markdown_listing(const char *text, Text *out) {
    SCOPED(text_free) Text fence = {0};
    text_append(&fence, "```");
    while (strstr(text, fence.data))
        text_append(&fence, "`");
    text_printf(out, "%s\n%s%s\n", fence.data, text, fence.data);
}

void render_markdown(const Block *block, Text *out) {
    switch (block->kind) {
    case BLOCK_HEADING:
        text_append(out, "**");
        markdown_escape(block->text, out);
        text_append(out, "**\n");
        break;
    case BLOCK_TEXT:
        if (block->label && !block->follows) {
            markdown_paragraph(block->label, out);
            text_append(out, "\n");
        }
        text_append(out, block->label ? "- " : "");
        markdown_paragraph(block->text, out);
        break;
    case BLOCK_LISTING:
        markdown_listing(block->text, out);
        break;
    case BLOCK_TABLE:
        markdown_table(block, out);
        break;
    }
}
