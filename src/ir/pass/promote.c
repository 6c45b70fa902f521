/* A private object becomes one variable for each scalar in it, provided that its address goes
 * nowhere but into loads and stores at fixed offsets, and that no two of those partly overlap. */
#include "ir/pass/pass.h"

/* Larger objects stay in memory. */
enum { MAX_PROMOTED_BYTES = 4096 };

typedef struct {
    Dtype dtype;
    uint64_t offset;
    IrVariable *variable;
} Cell;

typedef struct {
    bool is_pinned; /* it must stay in memory */
    Cell **cells;   /* the one that covers each byte */
} Candidate;

/* Where a pointer is known to point. */
typedef struct {
    IrObject *object;
    uint64_t offset;
} Spot;

typedef struct {
    IrKernel *kernel;
    Arena *scratch;
    Candidate *candidates; /* by object */
    Table spots;
    bool changed;
} Promoter;

static Spot spot_of(Promoter *promoter, const IrInstr *value) {
    if (value->op == IR_ADDRESS && value->object->space == IR_SPACE_PRIVATE)
        return (Spot){value->object, 0};
    return value->op == IR_ADVANCE ? *(Spot *)table_at(&promoter->spots, value->id) : (Spot){0};
}

/* False when the access rules out promotion. */
static bool claim_cell(Promoter *promoter, Spot spot, Dtype dtype) {
    uint64_t size = dtype_info[dtype].size, object_size = spot.object->size;
    if (object_size > MAX_PROMOTED_BYTES || size > object_size || spot.offset > object_size - size)
        return false;
    Candidate *candidate = &promoter->candidates[spot.object->id];
    if (!candidate->cells)
        candidate->cells = ARENA_ARRAY(promoter->scratch, Cell *, object_size);
    Cell **covered = candidate->cells + spot.offset;
    if (*covered)
        return (*covered)->offset == spot.offset && dtype_info[(*covered)->dtype].size == size;

    Cell *cell = ARENA_NEW(promoter->scratch, Cell);
    *cell = (Cell){.dtype = dtype, .offset = spot.offset};
    for (uint64_t i = 0; i < size; i++) {
        if (covered[i])
            return false;
        covered[i] = cell;
    }
    return true;
}

static bool is_plain_access(const IrInstr *instr) {
    return instr->op == IR_LOAD || instr->op == IR_STORE;
}

/* False when this use of the pointer args[position] rules out promotion. */
static bool note_use(Promoter *promoter, const IrInstr *instr, uint32_t position, Spot spot) {
    if (instr->op == IR_ADVANCE && ir_is_const(instr->args[1])) {
        spot.offset += instr->args[1]->constant.bits * instr->stride;
        *(Spot *)table_at(&promoter->spots, instr->id) = spot;
        return true;
    }
    return is_plain_access(instr) && position == 0 &&
           claim_cell(promoter, spot, instr->access.dtype);
}

/* The same bytes, read as another type of the same size. */
static IrInstr *reinterpret(IrBuilder *b, IrInstr *value, Dtype from, Dtype to) {
    if (from == to)
        return value;
    if (from == DTYPE_F32 || from == DTYPE_F64)
        return reinterpret(b, ir_op1(b, from == DTYPE_F32 ? IR_F32_BITS : IR_F64_BITS, value),
                           from == DTYPE_F32 ? DTYPE_U32 : DTYPE_U64, to);
    if (to == DTYPE_F32 || to == DTYPE_F64)
        return ir_op1(b, to == DTYPE_F32 ? IR_BITS_F32 : IR_BITS_F64,
                      ir_convert(b, value, from, to == DTYPE_F32 ? DTYPE_U32 : DTYPE_U64));
    return ir_convert(b, value, from, to);
}

static void promote_access(Promoter *promoter, IrInstr *access) {
    Spot spot = spot_of(promoter, access->args[0]);
    if (!spot.object || promoter->candidates[spot.object->id].is_pinned)
        return;
    Cell *cell = promoter->candidates[spot.object->id].cells[spot.offset];
    if (!cell->variable)
        cell->variable =
            ir_variable_create(promoter->kernel, dtype_info[cell->dtype].value, spot.object->name);

    IrBuilder b = ir_builder_before(promoter->kernel, access);
    Dtype dtype = access->access.dtype;
    if (access->op == IR_LOAD) {
        ir_replace(access, reinterpret(&b, ir_get(&b, cell->variable), cell->dtype, dtype));
    } else {
        ir_set(&b, cell->variable, reinterpret(&b, access->args[1], dtype, cell->dtype));
        ir_remove(access);
    }
    promoter->changed = true;
}

static void promote_list(Promoter *promoter, IrList *list) {
    IR_EACH (instr, list) {
        ir_update_args(instr);
        if (is_plain_access(instr)) {
            promote_access(promoter, instr);
        } else if (ir_op_has(instr->op, IR_NESTS)) {
            promote_list(promoter, &instr->body);
            promote_list(promoter, &instr->otherwise);
        }
    }
}

bool pass_promote(IrKernel *kernel, Arena *scratch) {
    Promoter promoter = {kernel, scratch, ARENA_ARRAY(scratch, Candidate, kernel->objects.count),
                         TABLE_OF(Spot, scratch), false};
    IR_WALK (instr, &kernel->body) {
        for (uint32_t i = 0; i < instr->arg_count; i++) {
            Spot spot = spot_of(&promoter, instr->args[i]);
            if (spot.object && !note_use(&promoter, instr, i, spot))
                promoter.candidates[spot.object->id].is_pinned = true;
        }
    }
    promote_list(&promoter, &kernel->body);
    return promoter.changed;
}
