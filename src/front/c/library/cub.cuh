// cub.cuh: CUB's reductions and scans of a warp or a block. Values are combined in their order.
namespace cub {

enum BlockReduceAlgorithm {
    BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY, BLOCK_REDUCE_RAKING, BLOCK_REDUCE_WARP_REDUCTIONS
};
enum BlockScanAlgorithm { BLOCK_SCAN_RAKING, BLOCK_SCAN_RAKING_MEMOIZE, BLOCK_SCAN_WARP_SCANS };

using Sum = std::plus<>;
using Min = cuda::minimum<>;
using Max = cuda::maximum<>;

int __rank() { return cooperative_groups::thread_block::thread_rank(); }
template <int Width> cooperative_groups::thread_block_tile<Width> __tile() { return {0, 1}; }

// Only the first thread of the tile gets the result, which is that of its first `count` threads.
template <int Width, class T, class Op> T __reduce_tile(T value, Op op, int count) {
    for (int distance = 1; distance < Width; distance *= 2) {
        T later = __tile<Width>().shfl_down(value, distance);
        if (__rank() % Width + distance < min(count, Width)) value = op(value, later);
    }
    return value;
}

template <class T, int N, class Op> T __reduce_array(const T (&values)[N], Op op) {
    T total = values[0];
    for (int i = 1; i < N; i++) total = op(total, values[i]);
    return total;
}

template <class T, int Threads> struct __in_block {
    struct TempStorage { T totals[(Threads + 31) / 32]; };
    TempStorage &__storage;

    static TempStorage &__own() { __shared__ TempStorage storage; return storage; }
    __in_block() : __storage(__own()) {}
    __in_block(TempStorage &storage) : __storage(storage) {}

    template <class Op> T __reduce(T value, Op op, int count) {
        int rank = __rank();
        value = __reduce_tile<32>(value, op, count - rank / 32 * 32);
        if (rank % 32 == 0) __storage.totals[rank / 32] = value;
        __syncthreads();
        for (int warp = 1; rank == 0 && warp * 32 < min(count, Threads); warp++)
            value = op(value, __storage.totals[warp]);
        return value;
    }

    // Gives what the threads before this one come to, which means nothing in the first.
    template <class Op> T __scan(T value, Op op, T &total) {
        int rank = __rank();
        value = cooperative_groups::inclusive_scan(__tile<32>(), value, op);
        T before = __tile<32>().shfl_up(value, 1);
        if (rank % 32 == 31 || rank == Threads - 1) __storage.totals[rank / 32] = value;
        __syncthreads();
        total = __storage.totals[0];
        for (int warp = 1; warp * 32 < Threads; warp++) {
            if (warp == rank / 32) before = rank % 32 ? T(op(total, before)) : total;
            total = op(total, __storage.totals[warp]);
        }
        return before;
    }
};

template <class T, int Threads> struct __in_tile {
    struct TempStorage {};
    __in_tile(TempStorage &) {}

    template <class Op> T __reduce(T value, Op op, int count) {
        return __reduce_tile<Threads>(value, op, count);
    }
    template <class Op> T __scan(T value, Op op, T &total) {
        value = cooperative_groups::inclusive_scan(__tile<Threads>(), value, op);
        total = __tile<Threads>().shfl(value, Threads - 1);
        return __tile<Threads>().shfl_up(value, 1);
    }
};

template <class T, int Threads, class Group> struct __reductions : Group {
    using Group::Group;

    template <class Op> T Reduce(T value, Op op, int count = Threads) {
        return this->__reduce(value, op, count);
    }
    template <int N, class Op> T Reduce(T (&values)[N], Op op) {
        return Reduce(__reduce_array(values, op), op);
    }
    T Sum(T value, int count = Threads) { return Reduce(value, cub::Sum(), count); }
    template <int N> T Sum(T (&values)[N]) { return Reduce(values, cub::Sum()); }
};

// `In` and `Out` are each a T, or an array of the thread's neighbouring values.
template <class T, int Threads, class Group> struct __scans : Group {
    using Group::Group;

    static std::array<T, 1> __row(const T &value) { return {value}; }
    template <int N> static std::array<T, N> __row(const T (&values)[N]) {
        return *(const std::array<T, N> *)values;
    }

    static T &__at(T &value, int) { return value; }
    static T &__at(T *values, int i) { return values[i]; }

    // An exclusive scan starts at `*initial`, and an inclusive one has none.
    template <class In, class Out, class Op>
    void __run(const In &in, Out &out, const T *initial, Op op, T &total) {
        auto row = __row(in);
        T running = this->__scan(__reduce_array(row.elements, op), op, total);
        bool is_first = __rank() % Threads == 0;
        if (initial) running = is_first ? *initial : T(op(*initial, running));
        for (int i = 0; i < row.size(); i++) {
            T next = is_first && !i && !initial ? row[i] : T(op(running, row[i]));
            __at(out, i) = initial ? running : next;
            running = next;
        }
    }

    template <class In, class Out, class Op>
    void InclusiveScan(const In &in, Out &out, Op op, T &total = __unwanted()) {
        __run(in, out, nullptr, op, total);
    }
    template <class In, class Out, class Op>
    void ExclusiveScan(const In &in, Out &out, T initial, Op op, T &total = __unwanted()) {
        __run(in, out, &initial, op, total);
    }
    template <class In, class Out>
    void InclusiveSum(const In &in, Out &out, T &total = __unwanted()) {
        InclusiveScan(in, out, Sum(), total);
    }
    template <class In, class Out>
    void ExclusiveSum(const In &in, Out &out, T &total = __unwanted()) {
        ExclusiveScan(in, out, T(), Sum(), total);
    }
    static T &__unwanted(T &&temporary = T()) { return temporary; }
};

// each Reduce,reductions Scan,scans
template <class T, int X, int Algorithm = 0, int Y = 1, int Z = 1, int Arch = 0>
using Block$1 = __$2<T, X * Y * Z, __in_block<T, X * Y * Z>>;
template <class T, int Threads = 32, int Arch = 0>
using Warp$1 = __$2<T, Threads, __in_tile<T, Threads>>;

} // namespace cub
