/* float_template.h: FloatLoops for the type `Real`. NAMED gives each inclusion its own names. */

/* Fills `results` to a whole number of vectors. */
static inline void NAMED(call_vectors)(const LibraryCall *call, Real *results, const Real *xs,
                                       const Real *ys, int64_t count) {
    typedef Real Vector __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(Real))));
    enum { LANES = VECTOR_BYTES / sizeof(Real) };
    for (int64_t i = 0; i < count; i += LANES) {
        Vector x, y;
        if (i + LANES <= count) {
            x = *(const Vector *)(xs + i), y = *(const Vector *)(ys + i);
        } else {
            Real last[2][LANES];
            for (int lane = 0; lane < LANES; lane++) {
                last[0][lane] = i + lane < count ? xs[i + lane] : 1;
                last[1][lane] = i + lane < count ? ys[i + lane] : 1;
            }
            x = *(Vector *)last[0], y = *(Vector *)last[1];
        }
        *(Vector *)(results + i) = ir_op_info[call->op].operands == 1
                                       ? ((Vector(*)(Vector))call->function)(x)
                                       : ((Vector(*)(Vector, Vector))call->function)(x, y);
    }
}

static void NAMED(call)(const LibraryCall *call, void *results, const void *xs, const void *ys,
                        int64_t count) {
    enum { AT_ONCE = 128 };
    _Alignas(VECTOR_BYTES) Real found[AT_ONCE];
    for (int64_t done = 0; done < count; done += AT_ONCE) {
        const Real *x = (const Real *)xs + done, *y = (const Real *)ys + done;
        int64_t length = lesser(AT_ONCE, count - done), doubts = 0;
        NAMED(call_vectors)(call, found, x, y, length);
        for (int64_t i = 0; i < length; i++)
            doubts |= (found[i] == INFINITY) | (found[i] == -INFINITY);
        for (int64_t i = 0; doubts && i < length; i++)
            if (isinf(found[i]))
                found[i] =
                    (Real)library_exact(call->op, sizeof(Real) == 4 ? IR_F32 : IR_F64, x[i], y[i]);
        memcpy((Real *)results + done, found, (size_t)length * sizeof(Real));
    }
}

/* Knuth's two-sum, as in reducer.c. */
static inline Real NAMED(lost_in)(Real sum, Real x, Real y) {
    Real y_kept = sum - x;
    return (x - (sum - y_kept)) + (y - y_kept);
}

static inline Real NAMED(settled)(Real sum, Real lost) {
    return isnan(lost) ? sum : sum + lost;
}

static inline void NAMED(add_group)(Real *sums, Real *lost, const Real *x, int64_t pitch,
                                    int64_t lanes, bool is_first) {
#pragma omp simd
    for (int64_t lane = 0; lane < lanes; lane++) {
        Real group = x[lane], before = is_first ? 0 : sums[lane];
#pragma GCC unroll 8
        for (int i = 1; i < SUM_GROUP; i++)
            group += x[i * pitch + lane];
        sums[lane] = before + group;
        lost[lane] = (is_first ? 0 : lost[lane]) + NAMED(lost_in)(before + group, before, group);
    }
}

static void NAMED(add_groups)(void *sums, void *lost, const Grid *rows, int64_t groups,
                              int64_t lanes, bool is_first) {
    const Real *x = (const Real *)rows->start;
    int64_t pitch = rows->pitch;
    if (is_first)
        NAMED(add_group)(sums, lost, x, pitch, lanes, true);
    for (int64_t group = is_first; group < groups; group++)
        NAMED(add_group)(sums, lost, x + group * SUM_GROUP * pitch, pitch, lanes, false);
}

static void NAMED(settle)(void *sums, const void *lost, int64_t lanes) {
#pragma omp simd
    for (int64_t lane = 0; lane < lanes; lane++)
        ((Real *)sums)[lane] = NAMED(settled)(((Real *)sums)[lane], ((const Real *)lost)[lane]);
}

static inline void NAMED(add_to)(Real *sums, const Real *x, int64_t count) {
#pragma omp simd
    for (int64_t i = 0; i < count; i++)
        sums[i] += x[i];
}

static void NAMED(finish_sum)(void *lane_sums, const void *rest, int64_t count, int64_t lanes) {
    Real *sums = lane_sums;
    for (int64_t done = 0; done < count; done += lanes)
        NAMED(add_to)(sums, (const Real *)rest + done, lesser(lanes, count - done));
#pragma GCC unroll 7
    for (int half = MOST_SUM_LANES / 2; half > 0; half /= 2)
        if (half < lanes)
            NAMED(add_to)(sums, sums + half, half);
}

/* Each row starts with zeros, and the lanes' values follow in the first. Gives their running
 * totals, of which a zero comes before the first. */
static const Real *NAMED(scan_lanes)(Real rows[2][2 * MOST_SCAN_LANES], int64_t lanes) {
    Real *from = rows[0] + lanes, *to = rows[1] + lanes;
    memset(rows[0], 0, (size_t)lanes * sizeof(Real));
    memset(rows[1], 0, (size_t)lanes * sizeof(Real));
    for (int64_t distance = 1; distance < lanes; distance *= 2) {
#pragma omp simd
        for (int64_t lane = 0; lane < lanes; lane++)
            to[lane] = from[lane - distance] + from[lane];
        Real *done = to;
        to = from;
        from = done;
    }
    return from;
}

static void NAMED(total_tile)(void *total, const void *tile, int64_t lanes) {
    Real rows[2][2 * MOST_SCAN_LANES], *own = rows[0] + lanes;
    memset(own, 0, (size_t)lanes * sizeof(Real));
    for (int turn = 0; turn < SCAN_RUN; turn++)
        NAMED(add_to)(own, (const Real *)tile + turn * lanes, lanes);
    Real last = own[lanes - 1];
    *(Real *)total = NAMED(scan_lanes)(rows, lanes)[lanes - 2] + last;
}

static void NAMED(scan_tile)(void *tile, const void *offset, int64_t lanes) {
    Real rows[2][2 * MOST_SCAN_LANES], (*runs)[SCAN_RUN] = tile, base = *(const Real *)offset;
    for (int64_t lane = 0; lane < lanes; lane++) {
#pragma GCC unroll 8
        for (int i = 1; i < SCAN_RUN; i++)
            runs[lane][i] += runs[lane][i - 1];
        rows[0][lanes + lane] = runs[lane][SCAN_RUN - 1];
    }
    const Real *earlier = NAMED(scan_lanes)(rows, lanes) - 1;
    for (int64_t lane = 0; lane < lanes; lane++) {
        Real before = earlier[lane];
#pragma omp simd
        for (int i = 0; i < SCAN_RUN; i++)
            runs[lane][i] = base + (before + runs[lane][i]);
    }
}

static void NAMED(scan_carefully)(const Grid *totals, const void *elements, int64_t count,
                                  void *state) {
    Real *held = state, sum = held[0], lost = held[1];
    for (int64_t i = 0; i < count; i++) {
        Real before = sum, x = ((const Real *)elements)[i];
        sum += x;
        lost += NAMED(lost_in)(sum, before, x);
        ((Real *)totals->start)[i * totals->step] = NAMED(settled)(sum, lost);
    }
    held[0] = sum;
    held[1] = lost;
}

#define FLOAT_LOOPS(bits)                                                               \
    {                                                                                   \
        call##bits, add_groups##bits, settle##bits, finish_sum##bits, total_tile##bits, \
            scan_tile##bits, scan_carefully##bits                                       \
    }

#undef Real
#undef NAMED
