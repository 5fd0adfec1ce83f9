// Children that do next to nothing: each parent has one block, which adds up its threads' numbers.
#define SUMS
constexpr unsigned ITEMS = 1;

typedef unsigned Element;

INLINE Loop parent(const App &, unsigned child) {
    return {CHILD_THREADS, child};
}

INLINE Element load(const App &, const Loop &loop, unsigned thread) {
    return ((loop.item + 1) * (thread + 1)) ^ thread; // a sum that the compiler cannot put in closed form
}

INLINE Loop apply(const App &, const Loop &, Element number, Total &total) {
    total += number;
    return {};
}

INLINE void finish(const App &app, const Loop &loop, Total total) {
    add_to_result(app, loop, total);
}
