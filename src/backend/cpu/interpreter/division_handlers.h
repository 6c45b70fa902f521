/* Integer division over lanes, which no SIMD unit has. See group.h. */

#define DIVIDES(op) ((op) == IR_SDIV || (op) == IR_SREM || (op) == IR_UDIV || (op) == IR_UREM)

/* Whether a quotient by `divisor` needs no special case and fits an int32_t. */
INLINE bool is_ordinary_divisor(uint32_t divisor, bool is_signed) {
    return is_signed ? divisor + 1 > 1 : divisor > 1;
}

INLINE double as_double(uint32_t value, bool is_signed) {
    return is_signed ? (double)(int32_t)value : (double)(int32_t)(value ^ 0x80000000) + 0x1p31;
}

/* Doubles divide 32-bit integers exactly. For a uniform divisor, so does its reciprocal, once it
 * is raised a little so that exact multiples do not fall short. */
INLINE void divide_group(uint32_t *out, const uint32_t *dividends, const uint32_t *divisors,
                         IrOp op, unsigned form, double reciprocal) {
    bool is_signed = op == IR_SDIV || op == IR_SREM;
    uint32_t first_dividend = *dividends, first_divisor = *divisors;
    EACH_IN_GROUP (i) {
        uint32_t a = form & 1 ? first_dividend : dividends[i];
        uint32_t b = form & 2 ? first_divisor : divisors[i];
        b = form & 2 || is_ordinary_divisor(b, is_signed) ? b : 2;
        double exact = form & 2 ? as_double(a, is_signed) * reciprocal
                                : as_double(a, is_signed) / as_double(b, is_signed);
        uint32_t quotient = (uint32_t)(int32_t)exact;
        out[i] = op == IR_SDIV || op == IR_UDIV ? quotient : a - quotient * b;
    }
}

/* `divide_one` does a lane that has no quicker way. */
INLINE const Op *divide_lanes(const Op *op, Frame *frame, IrOp division, size_t size, unsigned form,
                              void (*divide_one)(const Op *op, Frame *frame, size_t lane)) {
    bool is_signed = division == IR_SDIV || division == IR_SREM;
    const uint32_t *dividends = AT(op->args[0]), *divisors = AT(op->args[1]);
    uint32_t *out = AT(op->result);
    double reciprocal = form & 2 ? (1 + 0x1p-40) / as_double(*divisors, is_signed) : 0;
    EACH_GROUP (lane) {
        bool is_ordinary = size == 4;
        if (is_ordinary && form & 2)
            is_ordinary = is_ordinary_divisor(*divisors, is_signed);
        else if (is_ordinary)
            is_ordinary = !(lanes_on(frame, lane) &
                            LANES_WHERE(i, !is_ordinary_divisor(divisors[lane + i], is_signed)));
        if (is_ordinary)
            divide_group(out + lane, dividends + (form & 1 ? 0 : lane),
                         divisors + (form & 2 ? 0 : lane), division, form, reciprocal);
        else
            EACH_LANE_OF (each, lane, lanes_on(frame, lane))
                divide_one(op, frame, each);
    }
    return op + 1;
}
