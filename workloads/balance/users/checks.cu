// Follows a user's workload and the driver. It holds their Work to what the host fills in, and runs their own check.
#include "workloads/balance/users/checks.h"

namespace gpuchar::unit {

template <class A, class B> constexpr bool same = false;
template <class A> constexpr bool same<A, A> = true;

#ifdef WORK_FIELDS
enum Kind { integer, real, other };
template <class T> struct Shape {
    static constexpr Kind kind = same<T, float> || same<T, double> ? real : __is_class(T) ? other : integer;
    static constexpr int bytes = sizeof(T);
};
template <class T> struct Shape<const T> : Shape<T> {};
template <class T, unsigned long Count> struct Shape<T[Count]> : Shape<T> {};
template <class T> struct Element : Shape<T> { static constexpr bool indirect = false; };
template <class T> struct Element<T *> : Shape<T> { static constexpr bool indirect = true; };
template <class T> struct Element<T *__restrict__> : Element<T *> {};
template <class T> struct Element<T *const> : Element<T *> {};
template <> struct Shape<void> {
    static constexpr Kind kind = other;
    static constexpr int bytes = 0;
};

// A struct, such as float4 or __half, may stand for any numbers.
template <class T> constexpr __device__ bool holds(bool indirect, Kind kind, int bytes) {
    return kind == other || (Element<T>::indirect == indirect &&
                             (Element<T>::kind == other || (Element<T>::kind == kind && Element<T>::bytes == bytes)));
}

#ifdef __CUDACC_RTC__
#define GPUCHAR_OFFSET(type, name) __INTADDR__(&((type *)0)->name)
#else
#define GPUCHAR_OFFSET __builtin_offsetof
#endif

#define WORK_FIELD(name, end, indirect, kind, bytes)                                                                   \
    static_assert(GPUCHAR_OFFSET(::Work, name) + sizeof(::Work::name) == end,                                          \
                  "Work::" #name " is not at the place, or of the size, that the .work.json file gives it");           \
    static_assert(holds<decltype(::Work::name)>(indirect, kind, bytes),                                                \
                  "Work::" #name " is not of the type that the .work.json file gives it");
WORK_FIELDS

// A field that the description lacks may hide in padding, so they are counted too.
INLINE void count_fields(const ::Work &work) {
    const auto &[WORK_NAMES] = work; // an error here: the .work.json file must list every field of Work
}
#else
static_assert(sizeof(::Work) <= sizeof(MatrixWork) || same<::Work, WorkArgument>,
              "Work has more fields than MatrixWork, and nothing would set them; describe them in NAME.work.json "
              "beside NAME.cu");
#endif

// 1 for right, 0 for wrong, and -1 where the workload has no check.
template <class W>
INLINE auto check_member(const W &work, int tile, Offset begin, Offset end, int)
    -> decltype((int)work.check(tile, begin, end)) {
    return (bool)work.check(tile, begin, end);
}
template <class W>
INLINE auto check_member(const W &work, int tile, Offset begin, Offset end, long)
    -> decltype((int)check_tile(work, tile, begin, end)) {
    return (bool)check_tile(work, tile, begin, end);
}
template <class W> INLINE int check_member(const W &, int, Offset, Offset, ...) {
    return -1;
}

} // namespace gpuchar::unit

extern "C" __global__ void __launch_bounds__(OWN_CHECK_THREADS)
    own_check(TilesArgument given, Work work, OwnCheck *found) {
    Tiles tiles = tiles_from(given);
    long long tile = (long long)blockIdx.x * OWN_CHECK_THREADS + threadIdx.x;
    if (tile >= tiles.count)
        return;
    int verdict = gpuchar::unit::check_member(work, (int)tile, tiles.start(tile), tiles.start(tile + 1), 0);
    if (verdict == 0)
        atomicMin(&found->first_wrong, (unsigned)tile);
    if (verdict >= 0 && tile == 0)
        found->absent = 0;
}
