// atomic.cuh: libcu++'s atomics on 32 and 64 bits. They always have the widest scope, and any order
// but the relaxed one is a fence on both sides.
namespace std {
enum memory_order {
    memory_order_relaxed, memory_order_consume, memory_order_acquire, memory_order_release,
    memory_order_acq_rel, memory_order_seq_cst
};
}

namespace cuda {

// each memory_order memory_order_relaxed memory_order_consume memory_order_acquire
//      memory_order_release memory_order_acq_rel memory_order_seq_cst
using std::$1;

enum thread_scope {
    thread_scope_system, thread_scope_device, thread_scope_block, thread_scope_thread
};

void atomic_thread_fence(memory_order order, thread_scope = thread_scope_system) {
    if (order != memory_order_relaxed) __threadfence();
}

template <class T, class Self> struct __atomic_operations {
    static_assert(sizeof(T) == 4 || sizeof(T) == 8,
                  "atomics of under 32 bits are not supported by this compiler");
    using Bits = std::conditional_t<sizeof(T) == 4, unsigned, unsigned long long>;

    T *__place() const { return static_cast<const Self *>(this)->__address(); }
    template <class Change> T __ordered(memory_order order, Change change) const {
        atomic_thread_fence(order);
        auto old = change();
        atomic_thread_fence(order);
        return (T &)old;
    }

    T load(memory_order order = memory_order_seq_cst) const {
        return __ordered(order, [&] { return atomicOr((Bits *)__place(), 0); });
    }
    T exchange(T value, memory_order order = memory_order_seq_cst) const {
        return __ordered(order, [&] { return atomicExch((Bits *)__place(), (Bits &)value); });
    }
    void store(T value, memory_order order = memory_order_seq_cst) const { exchange(value, order); }
    operator T() const { return load(); }

    // each strong weak
    bool compare_exchange_$1(T &expected, T value, memory_order order = memory_order_seq_cst,
                             memory_order = memory_order_seq_cst) const {
        Bits wanted = (Bits &)expected;
        expected =
            __ordered(order, [&] { return atomicCAS((Bits *)__place(), wanted, (Bits &)value); });
        return (Bits &)expected == wanted;
    }

    // each add,Add sub,Add,- and,And or,Or xor,Xor min,Min max,Max
    T fetch_$1(T value, memory_order order = memory_order_seq_cst) const {
        return __ordered(order, [&] { return atomic$2(__place(), T($3value)); });
    }

    // each +,add -,sub &,and |,or ^,xor
    T operator$1=(T value) const { return fetch_$2(value) $1 value; }

    // each +,add -,sub
    T operator$1$1() const { return *this $1= 1; }
    T operator$1$1(int) const { return fetch_$2(1); }

};

template <class T, thread_scope Scope = thread_scope_system>
struct atomic_ref : __atomic_operations<T, atomic_ref<T, Scope>> {
    T *__target;

    explicit atomic_ref(T &target) : __target(&target) {}
    T *__address() const { return __target; }
    T operator=(T value) const { this->store(value); return value; }
};

template <class T, thread_scope Scope = thread_scope_system>
struct atomic : __atomic_operations<T, atomic<T, Scope>> {
    T __value;

    atomic() = default;
    constexpr atomic(T value) : __value(value) {}
    T *__address() const { return (T *)&__value; }
    T operator=(T value) { this->store(value); return value; }
};

} // namespace cuda

namespace std {
template <class T> using atomic = cuda::atomic<T>;
template <class T> using atomic_ref = cuda::atomic_ref<T>;
using cuda::atomic_thread_fence;
}
