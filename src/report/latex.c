// A report as LaTeX to \input. It needs no package, and any engine sets it with the default fonts.
#include "record/utf8.h"
#include "report/blocks.h"

enum { ROWS_PER_PAGE = 40 }; // a tabular cannot break across pages

static const struct {
    uint32_t character;
    const char *command;
} commands[] = {
    {'\\', "\\textbackslash{}"},
    {'~', "\\textasciitilde{}"},
    {'^', "\\textasciicircum{}"},
    {'<', "\\textless{}"},
    {'>', "\\textgreater{}"},
    {'|', "\\textbar{}"},
    {'"', "\\texttt{\\char34}"},
    {'`', "\\textasciigrave{}"},
    // At the start of a row these would be arguments of the \\ before.
    {'[', "{[}"},
    {'*', "{*}"},
    {U'µ', "$\\mu$"},
    {U'μ', "$\\mu$"},
    {U'×', "$\\times$"},
    {U'±', "$\\pm$"},
    {U'·', "$\\cdot$"},
    {U'²', "$^2$"},
    {U'³', "$^3$"},
    {U'→', "$\\rightarrow$"},
    {U'≤', "$\\le$"},
    {U'≥', "$\\ge$"},
    {U'≈', "$\\approx$"},
    {U'−', "$-$"},
    {U'–', "--"},
    {U'—', "---"},
    {U'…', "\\dots{}"},
};

// The Latin-1 letters that the default font encoding has.
static bool is_latin_letter(uint32_t character) {
    uint32_t upper = character & ~0x20U;
    return character >= U'À' && character <= U'ÿ' && upper != U'×' && upper != U'Ð' && upper != U'Þ';
}

static void escape(const char *text, bool keep_blanks, Text *out) {
    while (*text) {
        const char *start = text, *command = NULL;
        uint32_t character = utf8_next(&text);
        for (size_t i = 0; i < COUNT_OF(commands); i++)
            if (commands[i].character == character)
                command = commands[i].command;
        if (command)
            text_append(out, command);
        else if (keep_blanks && (character == ' ' || character == '\n'))
            text_append(out, character == ' ' ? "~" : "\\par\\noindent\\mbox{}%\n");
        else if (character < 0x80 && strchr("#$%&_{}", *start))
            text_printf(out, "\\%c", *start);
        else if (character == '-' && *text == '-')
            text_append(out, "-{}"); // not a dash
        else if (character < 0x80 || is_latin_letter(character))
            text_append_bytes(out, start, (size_t)(text - start));
        else
            text_printf(out, "{[}U+%04X]", character);
    }
}

static void enclose(const char *before, const char *text, const char *after, Text *out) {
    text_append(out, before);
    escape(text, false, out);
    text_append(out, after);
}

static void latex_row(const Table *table, const Strings *row, Text *out) {
    for (size_t i = 0; i < table->column_count; i++)
        enclose("", row_cell(row, i), i + 1 < table->column_count ? " & " : " \\\\\n", out);
}

static void latex_table(const Table *table, Text *out) {
    for (size_t first = 0; first < table->row_count; first += ROWS_PER_PAGE) {
        text_append(out, "\\noindent\\begin{tabular}{");
        for (size_t i = 0; i < table->column_count; i++)
            text_append(out, table->aligns[i] == ALIGN_RIGHT ? "r" : "l");
        text_append(out, "}\n\\hline\n");
        latex_row(table, &table->headers, out);
        text_append(out, "\\hline\n");
        for (size_t row = first; row < MIN(first + ROWS_PER_PAGE, table->row_count); row++)
            latex_row(table, &table->rows[row], out);
        text_append(out, "\\hline\n\\end{tabular}\\par\\medskip\n");
    }
}

void render_latex(const Block *block, Text *out) {
    if (block->label && !block->follows)
        enclose("\\noindent\\textit{", block->label, "}\\par\\nobreak\n", out);
    if (block->kind == BLOCK_HEADING) {
        enclose("\\noindent\\textbf{", block->text, "}\\par\\nobreak\\medskip\n", out);
    } else if (block->kind == BLOCK_LISTING) {
        // Not verbatim, which a listing could end.
        text_append(out, "{\\ttfamily\\noindent\\mbox{}%\n");
        escape(block->text, true, out);
        text_append(out, "}\\par\n");
    } else if (*block->text) {
        enclose("\\noindent ", block->text, block->table ? "\\par\\nobreak\\smallskip\n" : "\\par\\medskip\n", out);
    }
    if (block->table)
        latex_table(block->table, out);
}
