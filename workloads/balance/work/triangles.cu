// The triangles in which each vertex is the lowest. Every edge leads to a higher vertex, and is an atom: it counts the
// later neighbours of its start that its end has too. So one atom may cost a thousand times another.
#include "workloads/balance/arguments.h"

typedef WorkArgument Work; // x holds the graph's offsets, and y takes the counts
typedef int Value;

struct List {
    Offset begin, end;
};

struct Atom {
    List shorter, longer;
};

INLINE Value identity() {
    return 0;
}

INLINE Value combine(Value a, Value b) {
    return a + b;
}

INLINE Atom load_atom(const Work &work, int vertex, Offset edge) {
    const Offset *offsets = (const Offset *)work.x;
    int other = __ldg(work.columns + edge);
    List own = {edge + 1, __ldg(offsets + vertex + 1)}, others = {__ldg(offsets + other), __ldg(offsets + other + 1)};
    return own.end - own.begin < others.end - others.begin ? Atom{own, others} : Atom{others, own};
}

// Lists of like length are merged. A much longer one is searched.
INLINE Value apply_atom(const Work &work, int, Atom atom) {
    Offset i = atom.shorter.begin, j = atom.longer.begin;
    bool searches = (atom.longer.end - j) / 16 > atom.shorter.end - i;
    int common = 0;
    while (i < atom.shorter.end && j < atom.longer.end) {
        int wanted = __ldg(work.columns + i);
        for (Offset left = searches ? atom.longer.end - j : 0; left > 1; left -= left / 2)
            j += __ldg(work.columns + j + left / 2) <= wanted ? left / 2 : 0;
        int found = __ldg(work.columns + j);
        common += wanted == found;
        i += searches || wanted <= found;
        j += found <= wanted;
    }
    return common;
}

INLINE void finish_tile(const Work &work, int vertex, Value total) {
    ((int *)work.y)[vertex] = total;
}
