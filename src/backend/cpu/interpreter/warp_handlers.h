/* Shuffles and ballots. A register has room for a whole last warp. See group.h. */

#define EACH_WARP(warp) \
    for (size_t warp = frame->first / IR_WARP_SIZE; warp * IR_WARP_SIZE < frame->end; warp++)

HANDLER(run_shuffle) {
    EACH_WARP(warp) {
        const uint32_t *values = (const uint32_t *)AT(op->args[0]) + warp * IR_WARP_SIZE;
        const uint32_t *sources = (const uint32_t *)AT(op->args[1]) + warp * IR_WARP_SIZE;
        uint32_t *out = (uint32_t *)AT(op->result) + warp * IR_WARP_SIZE;
        uint32_t on = frame->mask->on.warps[warp];
#if VECTOR_BYTES == 64
        __m512i low = _mm512_maskz_loadu_epi32((__mmask16)on, values);
        __m512i high = _mm512_maskz_loadu_epi32((__mmask16)(on >> GROUP), values + GROUP);
        for (size_t i = 0; i < IR_WARP_SIZE; i += GROUP)
            _mm512_storeu_si512(
                out + i, _mm512_permutex2var_epi32(low, _mm512_loadu_si512(sources + i), high));
#else
        uint32_t offered[IR_WARP_SIZE];
        for (size_t i = 0; i < IR_WARP_SIZE; i += GROUP)
            choose(offered + i, on >> i, values + i, &(Splat){{0}}, sizeof *values);
        for (size_t i = 0; i < IR_WARP_SIZE; i++)
            out[i] = offered[sources[i] % IR_WARP_SIZE];
#endif
    }
    return op + 1;
}

HANDLER(run_ballot) {
    EACH_WARP(warp) {
        uint32_t bits = frame->mask->on.warps[warp] & ((const Bits *)AT(op->args[0]))->warps[warp];
        for (size_t i = 0; i < IR_WARP_SIZE; i++)
            ((uint32_t *)AT(op->result))[warp * IR_WARP_SIZE + i] = bits;
    }
    return op + 1;
}

#define WARP_HANDLERS .shuffle = run_shuffle, .ballot = run_ballot
