// random.cuh: cuRAND's XORWOW and Philox generators, with the same states and the same numbers.

// Marsaglia's xorshift of 160 bits, added to a counter.
struct curandStateXORWOW {
    unsigned d, v[5];
    int boxmuller_flag, boxmuller_flag_double; // whether the second of a normal pair is kept
    float boxmuller_extra;
    double boxmuller_extra_double;
};
typedef curandStateXORWOW curandStateXORWOW_t, curandState_t, curandState;

struct __bits160 {
    unsigned word[5];

    // Gives the bit that falls off the top.
    unsigned double_up() {
        unsigned top = word[4] >> 31;
        *this = {{word[0] << 1, word[1] << 1 | word[0] >> 31, word[2] << 1 | word[1] >> 31,
                  word[3] << 1 | word[2] >> 31, word[4] << 1 | word[3] >> 31}};
        return top;
    }
    void add_if(unsigned bit, const __bits160 &other) {
        word[0] ^= -bit & other.word[0];
        word[1] ^= -bit & other.word[1];
        word[2] ^= -bit & other.word[2];
        word[3] ^= -bit & other.word[3];
        word[4] ^= -bit & other.word[4];
    }
    // One step of the generator.
    void shift() {
        unsigned t = word[0] ^ word[0] >> 2;
        *this = {{word[1], word[2], word[3], word[4], word[4] ^ word[4] << 4 ^ t ^ t << 1}};
    }
    // As a polynomial over GF(2), modulo the characteristic polynomial of that step.
    void times_x() {
        add_if(double_up(), {{0x00060001, 0x08610030, 0x00062121, 0x0f3c0035, 0x00000f0e}});
    }
};

// Horner's rule, in which `step` stands for x.
template <class Step> __bits160 __evaluate(__bits160 polynomial, __bits160 start, Step step) {
    __bits160 sum = {};
    for (int i = 0; i < 160; i++) {
        step(sum);
        sum.add_if(polynomial.double_up(), start);
    }
    return sum;
}

// Takes `count` leaps. One of n steps is written as the polynomial x^n.
void __leap(curandState *state, __bits160 leap, unsigned long long count) {
    __bits160 &bits = *(__bits160 *)state->v;
    for (; count; count >>= 1) {
        if (count & 1) bits = __evaluate(leap, bits, [](__bits160 &sum) { sum.shift(); });
        if (count > 1) leap = __evaluate(leap, leap, [](__bits160 &sum) { sum.times_x(); });
    }
}

void skipahead(unsigned long long count, curandState *state) {
    __leap(state, {{2}}, count);
    state->d += 362437 * (unsigned)count;
}
// Sequences are 2^67 steps apart.
void skipahead_sequence(unsigned long long count, curandState *state) {
    __leap(state, {{0x26294934, 0x77bbc248, 0x1a87dad0, 0x930052d4, 0x947e6dd2}}, count);
}
void __seed(curandState *state, unsigned low, unsigned high) {
    unsigned a = (low ^ 0xaad26b49) * 1099087573, b = (high ^ 0xf7dcefdd) * 2591861531u;
    *state = {6615241 + a + b,
              {123456789 + a, 362436069 ^ a, 521288629 + b, 88675123 ^ b, 5783321 + a}};
}
unsigned curand(curandState *state) {
    ((__bits160 *)state->v)->shift();
    return state->v[4] + (state->d += 362437);
}

// Salmon and others' Philox: ten rounds turn a counter into four numbers.
struct curandStatePhilox4_32_10 {
    uint4 ctr, output;
    uint2 key;
    unsigned STATE; // how many of those have been used
    int boxmuller_flag, boxmuller_flag_double; // whether the second of a normal pair is kept
    float boxmuller_extra;
    double boxmuller_extra_double;

    void __count(unsigned long long low, unsigned long long high) {
        unsigned long long sum = ((unsigned long long)ctr.y << 32 | ctr.x) + low;
        high += ((unsigned long long)ctr.w << 32 | ctr.z) + (sum < low);
        uint4 c = ctr = make_uint4(sum, sum >> 32, high, high >> 32);
        for (unsigned round = 0; round < 10; round++)
            c = make_uint4(__umulhi(0xcd9e8d57, c.z) ^ c.y ^ key.x + round * 0x9e3779b9,
                           0xcd9e8d57 * c.z,
                           __umulhi(0xd2511f53, c.x) ^ c.w ^ key.y + round * 0xbb67ae85,
                           0xd2511f53 * c.x);
        output = c;
    }
};
typedef curandStatePhilox4_32_10 curandStatePhilox4_32_10_t, __philox;

void skipahead(unsigned long long count, __philox *state) {
    unsigned used = state->STATE + count % 4;
    state->STATE = used % 4;
    if (count / 4 + used / 4) state->__count(count / 4 + used / 4, 0);
}
void skipahead_sequence(unsigned long long count, __philox *state) { state->__count(0, count); }
void __seed(__philox *state, unsigned low, unsigned high) { *state = {.key = {low, high}}; }
unsigned curand(__philox *state) {
    uint4 four = state->output;
    unsigned used = state->STATE;
    skipahead(1, state);
    return used < 2 ? (used ? four.y : four.x) : (used == 2 ? four.z : four.w);
}
uint4 curand4(__philox *state) {
    uint4 a = state->output;
    state->__count(1, 0);
    uint4 b = state->output;
    switch (state->STATE) {
    case 1: return {a.y, a.z, a.w, b.x};
    case 2: return {a.z, a.w, b.x, b.y};
    case 3: return {a.w, b.x, b.y, b.z};
    default: return a;
    }
}

template <class State>
void curand_init(unsigned long long seed, unsigned long long sequence, unsigned long long offset,
                 State *state) {
    __seed(state, seed, seed >> 32);
    skipahead_sequence(sequence, state);
    skipahead(offset, state);
}

// Each takes the middle of one of the equal parts of (0, 1].
float __uniform(unsigned bits) { return bits * 0x1p-32f + 0x1p-33f; }
template <class State> double __uniform53(State *state) {
    unsigned long long low = curand(state), high = curand(state);
    return (low ^ high << 21) * 0x1p-53 + 0x1p-54;
}

template <class State> float curand_uniform(State *state) { return __uniform(curand(state)); }
double curand_uniform_double(curandState *state) { return __uniform53(state); }
double curand_uniform_double(__philox *state) { return curand(state) * 0x1p-32 + 0x1p-32; }
double2 curand_uniform2_double(__philox *state) { return {__uniform53(state), __uniform53(state)}; }
float4 curand_uniform4(__philox *state) {
    uint4 bits = curand4(state);
    return {__uniform(bits.x), __uniform(bits.y), __uniform(bits.z), __uniform(bits.w)};
}

// The Box-Muller transform.
template <class Pair, class T> Pair __normal_pair(T size, T turns) {
    T radius = sqrt(-2 * log(size));
    return {radius * sinpi(2 * turns), radius * cospi(2 * turns)};
}
template <class State> float2 curand_normal2(State *state) {
    return __normal_pair<float2>(curand_uniform(state), curand_uniform(state));
}
template <class State> double2 curand_normal2_double(State *state) {
    return __normal_pair<double2>(__uniform53(state), __uniform53(state));
}
float4 curand_normal4(__philox *state) {
    float4 u = curand_uniform4(state);
    return make_float4(__normal_pair<float2>(u.x, u.y), __normal_pair<float2>(u.z, u.w));
}

// each float, double,_double
template <class State> $1 curand_normal$2(State *state) {
    if (!(state->boxmuller_flag$2 ^= 1)) return state->boxmuller_extra$2;
    $12 pair = curand_normal2$2(state);
    state->boxmuller_extra$2 = pair.y;
    return pair.x;
}
