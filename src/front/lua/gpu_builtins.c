/* gpu_builtins.c: threads' positions, their memory, and their cooperation. */
#include "front/lua/lowering.h"
#include "ir/warps.h"

#include <string.h>

enum { GLOBAL_ID = IR_OP_COUNT, MOST_UNROLLED_ZEROS = 32 };

static IrInstr *widened(IrBuilder *b, IrInstr *number) {
    return number->type == IR_I32 ? ir_op1(b, IR_SEXT, number) : number;
}

static IrInstr *from_one(IrBuilder *b, IrInstr *position) {
    return ir_op2(b, IR_ADD, widened(b, position), ir_int(b, IR_I64, 1));
}

/* From 0, and of the type that indices have. */
static IrInstr *grid_position(Lowering *lowering, IrBuilder *b, uint32_t axis) {
    static const IrOp ops[] = {IR_BLOCK_ID, IR_BLOCK_DIM, IR_THREAD_ID};
    IrInstr *parts[COUNT_OF(ops)];
    for (size_t i = 0; i < COUNT_OF(ops); i++) {
        parts[i] = ir_position(b, ops[i], axis);
        parts[i] = view_index_type(lowering) == IR_I32 ? parts[i] : widened(b, parts[i]);
    }
    return ir_op2(b, IR_ADD, ir_op2(b, IR_MUL, parts[0], parts[1]), parts[2]);
}

/* The last axis lies along x and the one before along y. The others share z. */
static void make_positions(Lowering *lowering) {
    const LuaProgram *program = lowering->program;
    IrBuilder b = ir_builder_before(lowering->b.kernel, lowering->round.entry);
    IrInstr *rest = NULL;
    for (int axis = program->index_rank - 1, along = 0; axis >= 0; axis--, along++) {
        IrInstr *position = along < 3 ? grid_position(lowering, &b, (uint32_t)along) : rest;
        if (along == 2)
            lowering->round.along_z = position;
        if (along >= 2 && axis > 0) {
            IrInstr *length =
                ir_parameter(&b, position->type, program->shape_slot + (uint32_t)axis);
            length = ir_op2(&b, IR_SMAX, length, ir_int(&b, length->type, 1));
            rest = ir_op2(&b, IR_UDIV, position, length);
            position = ir_op2(&b, IR_UREM, position, length);
        }
        lowering->round.positions[axis] = from_one(&b, position);
    }
}

static void set_index_rank(Lowering *lowering, int rank, bool is_guess) {
    LuaProgram *program = lowering->program;
    if (rank > IR_MAX_RANK)
        lua_refuse(lowering, "gpu.index() gives at most %d results", IR_MAX_RANK);
    lowering->round.is_unsettled |= program->index_rank && program->index_rank != rank;
    program->index_rank = rank;
    program->guessed_rank = is_guess;
    program->index_place = lowering->b.place;
    memset(lowering->round.positions, 0, sizeof lowering->round.positions);
    for (int axis = 0; rank > 3 && axis < rank; axis++) {
        uint32_t slot =
            slot_add(lowering, (Slot){.name = "shape", .type = view_index_type(lowering)});
        program->shape_slot = slot - (uint32_t)axis;
    }
}

static void lower_index(Lowering *lowering, Call *call) {
    LuaProgram *program = lowering->program;
    bool says_rank = !call->is_open && call->wanted > 0;
    if (says_rank && (!program->index_rank || program->guessed_rank)) {
        set_index_rank(lowering, call->wanted, false);
    } else if (says_rank && call->wanted != program->index_rank) {
        lua_refuse(lowering,
                   "%d result%s of gpu.index() taken here, and %d on line %u: take one for each "
                   "axis of the shape, every time",
                   call->wanted, call->wanted == 1 ? " is" : "s are", program->index_rank,
                   program->index_place.line);
    } else if (!program->index_rank) {
        int given = program->options.shape_rank;
        set_index_rank(lowering, given ? given : call->wanted > 0 ? call->wanted : 1, true);
    }
    if (!lowering->round.positions[0])
        make_positions(lowering);
    call->results = values_new(lowering, program->index_rank);
    for (int axis = 0; axis < program->index_rank; axis++) {
        Value *result = value_new(lowering, VALUE_INTEGER, lowering->round.positions[axis]);
        result->position = axis + 1;
        call->results.items[axis] = result;
    }
}

/* `detail` is a leaf's operation, or GLOBAL_ID. */
static void lower_coordinates(Lowering *lowering, Call *call) {
    IrBuilder *b = &lowering->b;
    int what = call->builtin->detail;
    call->results = values_new(lowering, 3);
    for (uint32_t axis = 0; axis < 3; axis++) {
        IrInstr *number =
            what == GLOBAL_ID ? grid_position(lowering, b, axis) : ir_position(b, (IrOp)what, axis);
        bool is_size = what == IR_BLOCK_DIM || what == IR_GRID_DIM;
        call->results.items[axis] =
            value_new(lowering, VALUE_INTEGER, is_size ? widened(b, number) : from_one(b, number));
    }
}

/* All threads of such a kernel's blocks run, so the shape no longer vouches for subscripts. */
static void note_cooperation(Lowering *lowering) {
    LIST_EACH (use, &lowering->program->uses)
        lowering->round.is_unsettled |= use->is_unchecked;
    lowering->uses_block = true;
}

static void lower_barrier(Lowering *lowering, Call *call) {
    (void)call;
    if (!lowering->uses_block)
        note_cooperation(lowering);
    ir_barrier(&lowering->b);
}

static Dtype dtype_named(Lowering *lowering, const Call *call) {
    const Value *name = call->arguments.items[0];
    for (Dtype dtype = 0; dtype < DTYPE_COUNT; dtype++)
        if (name->kind == VALUE_STRING && !strcmp(name->text, dtype_info[dtype].name))
            return dtype;
    lua_refuse(lowering, "%s takes an element type such as \"f32\" first, not %s",
               call->builtin->name,
               name->text ? arena_format(lowering->round.arena, "\"%.100s\"", name->text)
                          : value_words(lowering, name));
}

static void store_zero(IrBuilder *b, const View *view, IrInstr *index) {
    const DtypeInfo *info = &dtype_info[view->dtype];
    ir_store(b, view->dtype, ir_advance(b, view->pointer, index, info->size),
             ir_int(b, info->value, 0), false);
}

/* A few stores at fixed places leave the array free to become variables. */
static void fill_with_zeros(IrBuilder *b, const View *view) {
    const IrObject *object = view->pointer->object;
    int64_t count = (int64_t)(object->size / object->element_size);
    if (count <= MOST_UNROLLED_ZEROS) {
        for (int64_t i = 0; i < count; i++)
            store_zero(b, view, ir_int(b, IR_I64, i));
        return;
    }
    IrVariable *counter = ir_variable_create(b->kernel, IR_I64, NULL);
    ir_set(b, counter, ir_int(b, IR_I64, 0));
    IrInstr *loop = ir_begin_loop(b), *index = ir_get(b, counter);
    IrInstr *done = ir_begin_if(b, ir_op2(b, IR_SLE, ir_int(b, IR_I64, count), index));
    ir_break(b, loop);
    ir_end(b, done);
    store_zero(b, view, index);
    ir_set(b, counter, ir_op2(b, IR_ADD, index, ir_int(b, IR_I64, 1)));
    ir_end(b, loop);
}

/* `detail` is the space. */
static void lower_array(Lowering *lowering, Call *call) {
    IrSpace space = (IrSpace)call->builtin->detail;
    Dtype dtype = dtype_named(lowering, call);
    int64_t lengths[IR_MAX_RANK];
    int rank = call->arguments.count - 1;
    const char *what = arena_format(lowering->round.arena, "a size for %s", call->builtin->name);
    for (int axis = 0; axis < rank; axis++)
        lengths[axis] = slot_fix(lowering, call->arguments.items[axis + 1], what);
    const char *name = call->result_name ? call->result_name : call->builtin->name;
    const Value *array = view_create(lowering, space, name, dtype, rank, lengths);
    if (space == IR_SPACE_PRIVATE)
        fill_with_zeros(&lowering->b, array->view);
    else if (!lowering->uses_block)
        note_cooperation(lowering);
    call_give(lowering, call, array);
}

/* `detail` is the atomic. */
static void lower_atomic(Lowering *lowering, Call *call) {
    call_give(lowering, call,
              view_atomic(lowering, (IrAtomic)call->builtin->detail, call->arguments));
}

typedef enum {
    WARP_LANE = IR_SHUFFLE_XOR + 1,
    WARP_SYNC,
    WARP_BALLOT,
    WARP_ANY,
    WARP_ALL
} WarpCall;

static const Value *shuffled(Lowering *lowering, const Call *call) {
    IrBuilder *b = &lowering->b;
    IrShuffle mode = (IrShuffle)call->builtin->detail;
    const char *purpose = call_purpose(lowering, call);
    const Value *value = call->arguments.items[0];
    bool is_boolean = value->kind == VALUE_BOOLEAN;
    if (!is_boolean)
        value_require_number(lowering, value, purpose);
    IrInstr *operand = value_as_integer(lowering, call->arguments.items[1], purpose);
    bool is_lane = mode == IR_SHUFFLE_INDEX;
    operand = ir_op2(b, IR_SUB, operand, ir_int(b, IR_I64, is_lane));
    ir_check(b, ir_op2(b, IR_ULT, operand, ir_int(b, IR_I64, IR_WARP_SIZE)),
             (IrCheck){.kind = IR_FAULT_LUA,
                       .text = is_lane ? "a shuffle's lane must be from 1 to 32"
                                       : "a shuffle's distance must be from 0 to 31"});
    IrInstr *own =
        is_boolean ? value_truth(lowering, value) : value_convert(lowering, value, value->kind);
    return value_new(
        lowering, value->kind,
        ir_shuffle(b, mode, own, ir_op1(b, IR_WRAP, operand), ir_int(b, IR_I32, IR_WARP_SIZE)));
}

static const Value *voted(Lowering *lowering, const Call *call) {
    IrBuilder *b = &lowering->b;
    int what = call->builtin->detail;
    IrInstr *truth = value_truth(lowering, call->arguments.items[0]);
    IrInstr *bits = ir_ballot(b, what == WARP_ALL ? ir_op1(b, IR_NOT, truth) : truth);
    if (what == WARP_BALLOT)
        return value_new(lowering, VALUE_INTEGER, ir_op1(b, IR_ZEXT, bits));
    return value_new(lowering, VALUE_BOOLEAN,
                     ir_op2(b, what == WARP_ALL ? IR_EQ : IR_NE, bits, ir_int(b, IR_I32, 0)));
}

/* `detail` is an IrShuffle or a WarpCall. */
static void lower_warp(Lowering *lowering, Call *call) {
    IrBuilder *b = &lowering->b;
    int what = call->builtin->detail;
    if (!lowering->uses_block)
        note_cooperation(lowering);
    /* A lane means something only within a given block, which a sync calls for. */
    if (what == WARP_SYNC || what == WARP_LANE)
        ir_warp_sync(b);
    if (what == WARP_LANE)
        call_give(lowering, call, value_new(lowering, VALUE_INTEGER, from_one(b, ir_warp_lane(b))));
    else if (what != WARP_SYNC)
        call_give(lowering, call, (what < WARP_LANE ? shuffled : voted)(lowering, call));
}

bool builtin_concerns_threads(const Builtin *builtin) {
    return builtin->lower == lower_index || builtin->lower == lower_coordinates ||
           builtin->lower == lower_barrier || builtin->lower == lower_warp ||
           (builtin->lower == lower_array && builtin->detail == IR_SPACE_SHARED);
}

const Builtin gpu_builtins[] = {
    {"gpu.atomic_add", lower_atomic, 3, 3, IR_ATOMIC_ADD},
    {"gpu.atomic_cas", lower_atomic, 4, 4, IR_ATOMIC_CAS},
    {"gpu.atomic_exchange", lower_atomic, 3, 3, IR_ATOMIC_EXCHANGE},
    {"gpu.atomic_max", lower_atomic, 3, 3, IR_ATOMIC_MAX},
    {"gpu.atomic_min", lower_atomic, 3, 3, IR_ATOMIC_MIN},
    {"gpu.ballot", lower_warp, 1, 1, WARP_BALLOT},
    {"gpu.barrier", lower_barrier, 0, 0, 0},
    {"gpu.block_dim", lower_coordinates, 0, 0, IR_BLOCK_DIM},
    {"gpu.block_idx", lower_coordinates, 0, 0, IR_BLOCK_ID},
    {"gpu.global_idx", lower_coordinates, 0, 0, GLOBAL_ID},
    {"gpu.grid_dim", lower_coordinates, 0, 0, IR_GRID_DIM},
    {"gpu.index", lower_index, 0, 0, 0},
    {"gpu.lane_idx", lower_warp, 0, 0, WARP_LANE},
    {"gpu.private", lower_array, 2, 1 + IR_MAX_RANK, IR_SPACE_PRIVATE},
    {"gpu.shared", lower_array, 2, 1 + IR_MAX_RANK, IR_SPACE_SHARED},
    {"gpu.shuffle", lower_warp, 2, 2, IR_SHUFFLE_INDEX},
    {"gpu.shuffle_down", lower_warp, 2, 2, IR_SHUFFLE_DOWN},
    {"gpu.shuffle_up", lower_warp, 2, 2, IR_SHUFFLE_UP},
    {"gpu.shuffle_xor", lower_warp, 2, 2, IR_SHUFFLE_XOR},
    {"gpu.thread_idx", lower_coordinates, 0, 0, IR_THREAD_ID},
    {"gpu.warp_all", lower_warp, 1, 1, WARP_ALL},
    {"gpu.warp_any", lower_warp, 1, 1, WARP_ANY},
    {"gpu.warp_sync", lower_warp, 0, 0, WARP_SYNC},
    {0},
};
