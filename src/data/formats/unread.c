#include "data/formats/unread.h"

#include "data/filenames.h"

#define NETWORKX(reader)                                                                                               \
    "in Python, networkx.write_edgelist(networkx." reader "(FILE).to_directed(), \"graph.edgelist\")"
#define IGRAPH(reader) "in Python, igraph.Graph." reader "(FILE).as_directed().write_ncol(\"graph.el\", names=None)"
#define MMWRITE "scipy.io.mmwrite(\"matrix.mtx\", A)"
#define AS_EDGES "write a line \"SOURCE TARGET [WEIGHT]\" for each edge"

static bool is_web_page(const Head *head) {
    return span_starts(head->first, "<") && !span_starts(head->first, "<http");
}

static bool is_graphml(const Head *head) {
    return is_web_page(head) && span_contains(head->text, "<graphml");
}

static bool is_gexf(const Head *head) {
    return is_web_page(head) && span_contains(head->text, "<gexf");
}

static bool opens_graph_with(const Head *head, char bracket) {
    Span words[3];
    int count = split_fields(head->first, words, 3);
    if (count == 0 || !span_starts(words[0], "graph"))
        return false;
    return head->first.end[-1] == bracket || (count == 1 && span_has(head->text, bracket));
}

static bool is_gml(const Head *head) {
    return opens_graph_with(head, '[') || span_starts(head->first, "Creator \"");
}

static bool is_dot(const Head *head) {
    return opens_graph_with(head, '{') ||
           ((span_starts(head->first, "digraph") || span_starts(head->first, "strict ")) && span_has(head->text, '{'));
}

// NetworkX opens an adjacency list with its command line and the time.
static bool is_networkx_adjacency(const Head *head) {
    Span lines = head->text, first, second;
    return next_line(&lines, &first) && next_line(&lines, &second) && span_starts(first, "#") &&
           span_starts(second, "# GMT ");
}

// Each "# VERTEX" is followed by lines "NEIGHBOUR [WEIGHT]".
static bool is_lgl(const Head *head) {
    int vertices = 0, lists = 0;
    bool numbered = false, opened = false;
    for (Span lines = head->text, line, fields[3]; next_line(&lines, &line);) {
        bool marked = span_starts(line, "# ");
        line.at += marked;
        int count = split_fields(line, fields, 3);
        if (marked && count == 1) {
            numbered = is_number(fields[0]);
            vertices++;
        } else if (marked || (count > 0 && (!vertices || count > 2 || is_number(fields[0]) != numbered ||
                                            (count == 2 && !is_number(fields[1]))))) {
            return false;
        }
        lists += opened && !marked && count > 0;
        opened = marked;
    }
    return lists >= 2;
}

static uint64_t word_at(const Head *head, size_t offset) {
    uint64_t word = UINT64_MAX;
    if (offset + sizeof word <= span_length(head->bytes))
        memcpy(&word, head->bytes.at + offset, sizeof word);
    return word;
}

// A version, the bytes of a weight, and the numbers of vertices and edges, in 64 bits each.
static bool is_galois(const Head *head) {
    return head->binary && (word_at(head, 0) == 1 || word_at(head, 0) == 2) && word_at(head, 8) <= 8 &&
           word_at(head, 16) <= UINT32_MAX;
}

// A byte for the direction, the numbers of edges and vertices in 64 bits each, and the first offset.
static bool is_gap(const Head *head) {
    return head->binary && (unsigned char)*head->bytes.at <= 1 && word_at(head, 1) <= MAX_ENTRIES &&
           word_at(head, 9) - 1 < MAX_DIMENSION && word_at(head, 17) == 0;
}

// Its bits may hold no NUL, but its properties name the class that reads it.
static bool is_webgraph(const Head *head) {
    if (!has_suffix(head->reading->name, "graph"))
        return false;
    SCOPED(scanner_free) Scanner properties = {0};
    Span text;
    Error ignored;
    if (open_sibling(head->reading, "properties", &properties, &ignored) && properties.read &&
        scanner_ahead(&properties, &text, &ignored) && span_contains(text, "graphclass"))
        return true;
    for (const char *at = head->bytes.at; at < head->bytes.end && !starts_comment((Span){at, head->bytes.end}); at++)
        if ((unsigned char)*at < '\t' && !span_starts(head->bytes, "\xFF\xFE") && !span_starts(head->bytes, "\xFE\xFF"))
            return true;
    return false;
}

// UTF-16 and a damaged file of a text format are left to the scanner, which names the line.
static bool is_other_binary(const Head *head) {
    return head->binary && path_kind(head->reading->name) == FILE_OTHER && !span_starts(head->bytes, "\xFF\xFE") &&
           !span_starts(head->bytes, "\xFE\xFF");
}

static const struct {
    const char *what, *cure;
    const char *suffixes;
    const char *openings; // of the file or its first line that is no comment, between bars
    bool (*shows)(const Head *head);
} known[] = {
    {"WebGraph's binary BV format", "java it.unimi.dsi.webgraph.ArcListASCIIGraph BASENAME graph.el", "", NULL,
     is_webgraph},
    {"GraphML", NETWORKX("read_graphml"), "graphml", NULL, is_graphml},
    {"GEXF", NETWORKX("read_gexf"), "gexf", NULL, is_gexf},
    {"GML", IGRAPH("Read_GML"), "gml", NULL, is_gml},
    {"Graphviz's DOT", NETWORKX("nx_pydot.read_dot"), "dot gv", NULL, is_dot},
    {"Pajek", IGRAPH("Read_Pajek"), "net paj pajek", "*vertices|*network|*arcs|*edges"},
    {"LGL", IGRAPH("Read_Lgl"), "lgl", NULL, is_lgl},
    {"UCINET's DL", IGRAPH("Read_DL"), "dl", "dl n=|dl n =|dl, n"},
    {"LEDA", NETWORKX("read_leda"), "gw leda", "LEDA.GRAPH"},
    {"graph6", NETWORKX("read_graph6"), "g6 s6", ">>graph6<<|>>sparse6<<"},
    {"Ligra's adjacency graph", AS_EDGES, "", "AdjacencyGraph|WeightedAdjacencyGraph"},
    {"an adjacency list", NETWORKX("read_adjlist") ", with create_using=networkx.DiGraph", "adj adjlist", NULL,
     is_networkx_adjacency},
    {"a hypergraph of hMETIS", "write its incidence matrix in Matrix Market", "hgr"},
    {"a tensor of FROSTT", "write one of its unfoldings in Matrix Market", "tns"},
    {"LIBSVM's format", "in Python, A, y = sklearn.datasets.load_svmlight_file(FILE); " MMWRITE, "svm libsvm"},
    {"JSON", AS_EDGES, "json jsonl", "{|[{|[["},
    {"the binary CSR of Galois", "graph-convert -gr2edgelist FILE graph.el", "", NULL, is_galois},
    {"the binary CSR of GAP", "converter -f FILE -e graph.el", "sg wsg", NULL, is_gap},
    {"MATLAB's format", "in Python, take A from scipy.io.loadmat(FILE); " MMWRITE, "", "MATLAB 5.0 MAT|MATLAB 7.3 MAT"},
    {"HDF5", "in Python, build A from h5py.File(FILE); " MMWRITE, "", "\x89HDF"},
    {"a NumPy array", "in Python, numpy.savetxt(\"graph.el\", numpy.load(FILE)) for rows of edges", "", "\x93NUMPY"},
    {"Parquet", "in Python, pandas.read_parquet(FILE).to_csv(\"graph.csv\")", "parquet", "PAR1\x15"},
    {"a binary file of no known format",
     "for pairs of 32-bit ids, in Python, numpy.savetxt(\"graph.el\", numpy.fromfile(FILE, \"u4\").reshape(-1, 2), "
     "\"%d\")",
     "", NULL, is_other_binary},
};

static bool opens_with(const Head *head, const char *openings) {
    SCOPED(strings_free) Strings list = {0};
    for (const char *at = openings; at && *at; at += strcspn(at, "|"), at += *at == '|')
        strings_add(&list, "%.*s", (int)strcspn(at, "|"), at);
    for (size_t i = 0; i < list.count; i++)
        if (span_starts(head->binary ? head->bytes : head->first, list.items[i]))
            return true;
    return false;
}

bool refuse_unread(const Head *head, Error *err) {
    if (span_starts(head->first, "version https://git-lfs"))
        return FAIL(err, "a Git LFS pointer, not a matrix: run `git lfs pull`");
    if (is_web_page(head) && !is_graphml(head) && !is_gexf(head) && !is_webgraph(head))
        return FAIL(err, "a web page, not a matrix: probably a failed download");
    if (has_suffix(head->reading->name, "v properties"))
        return FAIL(err, "a part of a Graphalytics or WebGraph dataset; name its .e or .graph file");
    // The contents come before the name, but for the last row, which would fit any binary format.
    size_t last = COUNT_OF(known) - 1, row = 0;
    while (row < last && !opens_with(head, known[row].openings) && !(known[row].shows && known[row].shows(head)))
        row++;
    for (size_t i = 0; row == last && i < last; i++)
        if (has_suffix(head->reading->name, known[i].suffixes))
            row = i;
    return (row == last && !known[last].shows(head)) ||
           FAIL(err, "it is %s, which is not read. To convert it: %s.%s", known[row].what, known[row].cure,
                head->binary ? "" : " If it is an edge list after all, give --input-format edge-list");
}
