#include "data/table/header.h"

#include <ctype.h>

// As named by SNAP, Gephi, NetworkX, igraph, Neo4j, R and people, in lower case and without blanks and punctuation. The
// pairs are in order of how surely they mean vertices, and the last two may also mean other things.
static const struct {
    const char *source, *target;
} pairs[] = {
    {"source src", "target tgt dst dest destination"},
    {"from", "to"},
    {"node1 id1", "node2 id2"},
    {"u", "v"},
    {"user", "item movie product"},
    {"row", "col column"},
    {"start", "end"},
};

enum { SURE_PAIRS = COUNT_OF(pairs) - 2 };

static const char *const kind_names[] = {
    [NAME_UNKNOWN] = "",
    [NAME_ROW_LABEL] = "index level0 rownames rowname rownumber rownum rowid edgeid eid",
    [NAME_ID] = "id row idx no nr num number x edge key",
    [NAME_WEIGHT] = "weight weights w value val cost length distance",
    [NAME_TIME] = "t ts unixts epoch year created createdat",
    [NAME_LABEL] = "type label",
};

static const char vertex_words[] = "user follower followee parent child head tail subject object "
                                   "citing cited origin destination sender receiver recipient caller callee author "
                                   "paper friend neighbor neighbour";

// A name's letters and digits, in lower case. What is beyond ASCII is kept.
static ShortText plain(Span name) {
    ShortText letters = {0};
    size_t length = 0;
    for (const char *at = name.at; at < name.end && length + 1 < sizeof letters.text; at++)
        if (!isascii(*at) || isalnum(*at))
            letters.text[length++] = (char)tolower((unsigned char)*at);
    return letters;
}

// FromNodeId is from.
static bool names_vertex(Span name, const char *choices) {
    static const char *const endings[] = {"id", "node", "vertex"};
    ShortText letters = plain(name);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (ends_with(letters.text, endings[i]))
            letters.text[strlen(letters.text) - strlen(endings[i])] = '\0';
    return span_among(span_of(letters.text), choices);
}

NameKind name_kind(const Header *header, int column) {
    if (column >= header->count)
        return NAME_UNKNOWN;
    Span name = header->names[column];
    ShortText letters = plain(name);
    const char *text = letters.text;
    if (!*text || starts_with(text, "unnamed") || span_starts(name, "..."))
        return NAME_ROW_LABEL;
    for (NameKind kind = 0; kind < COUNT_OF(kind_names); kind++)
        if (span_among(span_of(text), kind_names[kind]))
            return kind;
    // A travel time is a weight, so its values must show whether a name that only ends so is a timestamp.
    bool time = strstr(text, "timestamp") || starts_with(text, "date") || ends_with(text, "date") ||
                span_among(span_of(text), "time unixtime");
    return time ? NAME_TIME : NAME_UNKNOWN;
}

int find_name(const Header *header, NameKind kind) {
    for (int i = 0; i < header->count; i++)
        if (name_kind(header, i) == kind)
            return i;
    return NO_COLUMN;
}

static int find_vertex(const Header *header, const char *choices) {
    for (int i = 0; i < header->count; i++)
        if (names_vertex(header->names[i], choices))
            return i;
    return NO_COLUMN;
}

// In "user,item,start,end", the last two are times.
static bool follows_two_unknown(const Header *header, int column) {
    int unknown = 0;
    for (int i = 0; i < column; i++)
        unknown += name_kind(header, i) == NAME_UNKNOWN;
    return unknown >= 2;
}

bool find_directed_pair(const Header *header, int *source, int *target) {
    int sources[COUNT_OF(pairs)], targets[COUNT_OF(pairs)];
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        sources[i] = find_vertex(header, pairs[i].source);
        targets[i] = find_vertex(header, pairs[i].target);
    }
    // First the names that belong together, then any mixture.
    for (size_t shift = 0; shift < COUNT_OF(pairs); shift++) {
        for (size_t one = 0; one < COUNT_OF(pairs); one++) {
            size_t other = (one + shift) % COUNT_OF(pairs);
            *source = sources[one];
            *target = targets[other];
            bool sure = one < SURE_PAIRS && other < SURE_PAIRS;
            if (*source != NO_COLUMN && *target != NO_COLUMN &&
                (sure || ((shift == 0 || header->count == 2) && !follows_two_unknown(header, MIN(*source, *target)))))
                return true;
        }
    }
    return false;
}

static bool differ_by_number(Span first, Span second) {
    ShortText a = plain(first), b = plain(second);
    size_t at = 0;
    while (a.text[at] && a.text[at] == b.text[at])
        at++;
    return at > 0 && !is_digit(a.text[at - 1]) && a.text[at] && strchr("01ai", a.text[at]) &&
           b.text[at] == a.text[at] + 1 && equal(a.text + at + 1, b.text + at + 1) && !is_digit(a.text[at + 1]);
}

int find_vertex_pair(const Header *header) {
    for (int i = 0; i + 1 < header->count; i++) {
        Span first = header->names[i], second = header->names[i + 1];
        if (differ_by_number(first, second) ||
            (names_vertex(first, vertex_words) && names_vertex(second, vertex_words)))
            return i;
    }
    return NO_COLUMN;
}

bool has_default_names(const Header *header, int *labels) {
    for (*labels = 0; name_kind(header, *labels) == NAME_ROW_LABEL || name_kind(header, *labels) == NAME_ID;)
        ++*labels;
    for (int i = *labels; i < header->count; i++)
        if (span_length(header->names[i]) != 1 || *header->names[i].at != '0' + i - *labels)
            return false;
    return header->count - *labels >= 2;
}
