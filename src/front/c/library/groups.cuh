// groups.cuh: cooperative groups.
namespace cooperative_groups {

struct thread_block {
    static void sync() { __syncthreads(); }
    static dim3 group_index() { return blockIdx; }
    static dim3 thread_index() { return threadIdx; }
    static dim3 dim_threads() { return blockDim; }
    static dim3 group_dim() { return blockDim; }
    static unsigned num_threads() { return blockDim.x * blockDim.y * blockDim.z; }
    static unsigned size() { return num_threads(); }
    static unsigned thread_rank() {
        return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    }
};
thread_block this_thread_block() { return {}; }

// It has no sync(), since the blocks of a grid need not run at the same time.
struct grid_group {
    static dim3 block_index() { return blockIdx; }
    static dim3 dim_blocks() { return gridDim; }
    static dim3 group_dim() { return gridDim; }
    static unsigned long long num_blocks() { return 1ULL * gridDim.x * gridDim.y * gridDim.z; }
    static unsigned long long num_threads() { return num_blocks() * thread_block::size(); }
    static unsigned long long size() { return num_threads(); }
    static unsigned long long block_rank() {
        return (1ULL * blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    }
    static unsigned long long thread_rank() {
        return block_rank() * thread_block::size() + thread_block::thread_rank();
    }
};
grid_group this_grid() { return {}; }

// The threads of a warp that `mask()` has, ranked by their lanes.
template <class Self> struct __in_warp {
    static unsigned __lane() { return thread_block::thread_rank() % 32; }
    const Self &__self() const { return static_cast<const Self &>(*this); }

    // Anything but a number goes word by word.
    template <class T, class Move> static T __moved(T value, Move move) {
        if constexpr (std::is_arithmetic_v<T>) {
            return move(value);
        } else {
            unsigned words[(sizeof(T) + 3) / 4] = {};
            memcpy(words, &value, sizeof(T));
            for (unsigned &word : words) word = move(word);
            memcpy(&value, words, sizeof(T));
            return value;
        }
    }

    static void sync() { __syncwarp(); }
    unsigned num_threads() const { return __self().size(); }
    int any(int holds) const { return __any_sync(__self().__mask(), holds); }
    int all(int holds) const { return __all_sync(__self().__mask(), holds); }
    unsigned ballot(int holds) const { return __self().__by_rank(__ballot(holds)); }
    template <class T> unsigned match_any(T value) const {
        return __self().__by_rank(__match_any_sync(~0u, value));
    }
    template <class T> unsigned match_all(T value, int &agree) const {
        return __self().__by_rank(__match_all_sync(__self().__mask(), value, &agree));
    }
};

template <unsigned Size, class Parent = void>
struct thread_block_tile : __in_warp<thread_block_tile<Size, Parent>> {
    static_assert(Size <= 32 && 32 % Size == 0,
                  "tiles of over 32 threads are not supported by this compiler");
    unsigned __rank, __count; // among the tiles of its parent

    thread_block_tile(unsigned rank, unsigned count) : __rank(rank), __count(count) {}
    template <class Other>
    thread_block_tile(const thread_block_tile<Size, Other> &tile)
        : __rank(tile.__rank), __count(tile.__count) {}

    static unsigned __first() { return thread_block::thread_rank() % 32 / Size * Size; }
    static unsigned __mask() { return ~0u >> (32 - Size) << __first(); }
    static unsigned __by_rank(unsigned lanes) { return (lanes & __mask()) >> __first(); }

    static constexpr unsigned size() { return Size; }
    static constexpr unsigned num_threads() { return Size; }
    static unsigned thread_rank() { return thread_block::thread_rank() % Size; }
    unsigned meta_group_rank() const { return __rank; }
    unsigned meta_group_size() const { return __count; }
    template <class T> T shfl(T value, int rank) const {
        return __moved(value, [=](auto part) { return __shfl(part, rank, Size); });
    }
    template <class T> T shfl_up(T value, int distance) const {
        return __moved(value, [=](auto part) { return __shfl_up(part, distance, Size); });
    }
    template <class T> T shfl_down(T value, int distance) const {
        return __moved(value, [=](auto part) { return __shfl_down(part, distance, Size); });
    }
    template <class T> T shfl_xor(T value, int bits) const {
        return __moved(value, [=](auto part) { return __shfl_xor(part, bits, Size); });
    }
};

template <unsigned Size, class Parent>
thread_block_tile<Size, Parent> tiled_partition(const Parent &parent) {
    return {parent.thread_rank() / Size, (parent.size() + Size - 1) / Size};
}
thread_block_tile<1> this_thread() { return {0, 1}; }

struct coalesced_group : __in_warp<coalesced_group> {
    unsigned __lanes;

    explicit coalesced_group(unsigned lanes) : __lanes(lanes) {}
    unsigned __mask() const { return __lanes; }
    unsigned __by_rank(unsigned lanes) const {
        unsigned bits = 0, bit = 1;
        for (unsigned rest = __lanes; rest; rest &= rest - 1, bit *= 2)
            bits |= lanes & rest & -rest ? bit : 0;
        return bits;
    }

    unsigned size() const { return __popc(__lanes); }
    unsigned thread_rank() const { return __popc(__lanes & (1u << __lane()) - 1); }
    template <class T> T shfl(T value, unsigned rank) const {
        int lane = rank < size() ? __fns(__lanes, 0, rank + 1) : __lane();
        return __moved(value, [=](auto part) { return __shfl(part, lane); });
    }
    template <class T> T shfl_up(T value, int distance) const {
        return shfl(value, thread_rank() - distance);
    }
    template <class T> T shfl_down(T value, int distance) const {
        return shfl(value, thread_rank() + distance);
    }
};
coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }
template <class Group, class T> coalesced_group labeled_partition(const Group &group, T label) {
    return coalesced_group(__match_any_sync(group.__mask(), label));
}
template <class Group> coalesced_group binary_partition(const Group &group, bool side) {
    unsigned those_with = __ballot(side);
    return coalesced_group((side ? those_with : ~those_with) & group.__mask() & __activemask());
}

// A group of any kind.
struct thread_group {
    unsigned __rank, __size;
    bool __is_block;

    thread_group(unsigned rank, unsigned size) : __rank(rank), __size(size), __is_block(false) {}
    thread_group(const thread_block &block)
        : __rank(block.thread_rank()), __size(block.size()), __is_block(true) {}
    template <class Self>
    thread_group(const __in_warp<Self> &group)
        : thread_group(group.__self().thread_rank(), group.__self().size()) {}

    unsigned thread_rank() const { return __rank; }
    unsigned size() const { return __size; }
    unsigned num_threads() const { return __size; }
    void sync() const { __is_block ? __syncthreads() : __syncwarp(); }
};
thread_group tiled_partition(const thread_group &parent, unsigned size) {
    assert(size <= 32 && 32 % size == 0);
    unsigned rank = parent.thread_rank();
    return {rank % size, min(size, parent.size() - rank / size * size)};
}

template <class T> struct plus { T operator()(T a, T b) const { return a + b; } };
template <class T> struct less { T operator()(T a, T b) const { return b < a ? b : a; } };
template <class T> struct greater { T operator()(T a, T b) const { return a < b ? b : a; } };
template <class T> struct bit_and { T operator()(T a, T b) const { return a & b; } };
template <class T> struct bit_or { T operator()(T a, T b) const { return a | b; } };
template <class T> struct bit_xor { T operator()(T a, T b) const { return a ^ b; } };

// Groups of different sizes in one warp must shuffle together, so the steps do not depend on that.
template <class Group, class T, class Op = plus<T>>
T inclusive_scan(const Group &group, T value, Op op = Op()) {
    for (unsigned distance = 1; distance < 32; distance *= 2) {
        T earlier = group.shfl_up(value, distance);
        if (group.thread_rank() >= distance) value = op(earlier, value);
    }
    return value;
}
template <class Group, class T, class Op = plus<T>>
T exclusive_scan(const Group &group, T value, Op op = Op()) {
    T earlier = group.shfl_up(inclusive_scan(group, value, op), 1);
    return group.thread_rank() ? earlier : T();
}
template <unsigned Size, class Parent, class T, class Op>
auto reduce(const thread_block_tile<Size, Parent> &tile, T value, Op op) {
    decltype(op(value, value)) total = value;
    for (int bits = Size / 2; bits > 0; bits /= 2) total = op(total, tile.shfl_xor(total, bits));
    return total;
}
template <class T, class Op> T reduce(const coalesced_group &group, T value, Op op) {
    return group.shfl(inclusive_scan(group, value, op), group.size() - 1);
}

template <class Group, class T>
void memcpy_async(const Group &group, T *to, const T *from, size_t bytes) {
    using Part = std::conditional_t<std::is_void_v<T>, char, T>;
    size_t whole = bytes / sizeof(Part);
    for (size_t i = group.thread_rank(); i < whole; i += group.size())
        ((Part *)to)[i] = ((const Part *)from)[i];
    assert(bytes % sizeof(Part) == 0);
}
template <class Group> void wait(const Group &group) { group.sync(); }
template <unsigned Pending, class Group> void wait_prior(const Group &group) { group.sync(); }

template <class Group> void sync(const Group &group) { group.sync(); }
template <class Group> void synchronize(const Group &group) { group.sync(); }
template <class Group> auto thread_rank(const Group &group) { return group.thread_rank(); }
template <class Group> auto group_size(const Group &group) { return group.size(); }

} // namespace cooperative_groups
