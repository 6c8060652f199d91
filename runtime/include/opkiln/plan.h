/* The contract between generated code and the runtime. Users need none of it.
 */
#ifndef OPKILN_PLAN_H
#define OPKILN_PLAN_H

#include "opkiln/opkiln.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A frame is an array of 64-bit slots that holds all that a kernel knows. The
 * CPU gets its address and a GPU a copy. In order, it holds:
 *
 *   the header      the slots named below
 *   parameters      one slot each: a double's bits or an integer
 *   dimensions      one slot each: the product of the axes that it covers
 *   tensors         one view each, inputs first
 *   locals          written by the plan's `prepare`, up to `pool_slot`
 *   the pool        nests and the note, written by the runtime */
enum {
  /* An opkiln_record, on the device of the code that reads the slot. */
  OPKILN_SLOT_RECORD,
  /* Tells apart the calls that share a record; never 0. */
  OPKILN_SLOT_CALL,
  /* The slots that a failing kernel copies to the record's note. */
  OPKILN_SLOT_NOTE_BEGIN,
  OPKILN_SLOT_NOTE_END,
  /* GPU only: when not null, an opkiln_rng that replaces the next two slots.
   * The offset slot then holds the number of draw sites. */
  OPKILN_SLOT_RNG,
  OPKILN_SLOT_SEED,
  OPKILN_SLOT_OFFSET,
  /* Flat index i of the first output has the logical index
   * origin + offset(i), with a stride and nest as for a view's dimension.
   * Indices of one aligned run are logical neighbours. Without a shard these
   * are 0, 1, 0 and INT64_MAX. */
  OPKILN_SLOT_SHARD_ORIGIN,
  OPKILN_SLOT_SHARD_STRIDE,
  OPKILN_SLOT_SHARD_NEST,
  OPKILN_SLOT_SHARD_RUN,
  /* The number of elements of the whole, or 0 without a shard. */
  OPKILN_SLOT_SHARD_WHOLE,
  OPKILN_SLOT_WORKSPACE,
  /* Written by `prepare`, which reads no tensor and no workspace address. */
  OPKILN_SLOT_WORKSPACE_SIZE,
  /* GPU only: the tile of block 0, for grids that take several launches. */
  OPKILN_SLOT_FIRST_TILE,
  OPKILN_HEADER_SLOTS,
  /* CUDA limits a kernel's parameters to 4 KiB. */
  OPKILN_MAX_SLOTS = 512,
};

/* A view is its data address and dtype, then a stride and a nest for each
 * dimension of the tensor's shape rule. Strides count elements.
 *
 * Where a dimension's axes step evenly, its nest is 0 and index i lies at
 * i * stride; the stride is 1 if the extent is under 2. Otherwise the stride is
 * 0 and the nest is the slot of a list: the number of axes, then the size and
 * the stride of each, innermost first.
 *
 * An absent input and a count have the address 0. A scalar that is passed by
 * value has its bits for an address, and the dtype OPKILN_DTYPE_UNKNOWN. */
enum {
  OPKILN_VIEW_DATA,
  OPKILN_VIEW_DTYPE,
  OPKILN_VIEW_DIMENSIONS,
  OPKILN_VIEW_SLOTS_PER_DIMENSION = 2,
};

/* A failure's key orders it: stage, then position, then check number. */
enum {
  OPKILN_KEY_CHECK_BITS = 12,
  OPKILN_KEY_POSITION_BITS = 44,
  OPKILN_KEY_STAGE_BITS = 8,
  OPKILN_RECORD_VALUES = 8,
  OPKILN_RECORD_NOTE_SLOTS = 256,
};

/* The earliest failed check. A clear record has the key UINT64_MAX, and 0 for
 * the next three. Only the first call to fail describes its failure. */
typedef struct opkiln_record {
  uint64_t key;
  uint64_t call;
  uint64_t lock;
  /* The call and the stage of the latest failure, even of a later call. */
  uint64_t latest;
  uint64_t values[OPKILN_RECORD_VALUES];
  uint64_t note[OPKILN_RECORD_NOTE_SLOTS];
} opkiln_record;

/* What a message says about a value, and the record values that it takes: two
 * for an element, and one for each other kind. */
typedef enum opkiln_subject_kind {
  /* "3": the value. */
  OPKILN_SUBJECT_VALUE,
  /* "scale is -1": the value of parameter `index`. */
  OPKILN_SUBJECT_PARAM,
  /* "axis 0 of 'a' has size 10": the extent of dimension `index`. */
  OPKILN_SUBJECT_DIMENSION,
  /* "indices[2, 0] is 11": a flat position in tensor `index`, and the value. */
  OPKILN_SUBJECT_ELEMENT,
} opkiln_subject_kind;

typedef enum opkiln_value_format {
  OPKILN_FORMAT_SIGNED,
  OPKILN_FORMAT_UNSIGNED,
  OPKILN_FORMAT_BOOL,
  OPKILN_FORMAT_DTYPE,
  /* Both are recorded as doubles, and printed with the digits that they need.
   */
  OPKILN_FORMAT_FLOAT32,
  OPKILN_FORMAT_FLOAT64,
} opkiln_value_format;

typedef struct opkiln_subject {
  opkiln_subject_kind kind;
  opkiln_value_format format;
  int32_t index;
} opkiln_subject;

/* Its message is "OPERATOR: text[0] subject[0] text[1] ... [name]". */
typedef struct opkiln_check {
  const char *name;
  opkiln_status status;
  int32_t num_subjects;
  const opkiln_subject *subjects;
  /* One more piece than there are subjects. */
  const char *const *text;
} opkiln_check;

typedef void (*opkiln_cpu_kernel)(const uint64_t *frame, int64_t first_tile,
                                  int64_t end_tile);

/* One launch. A step with no tiles is skipped. */
typedef struct opkiln_step {
  /* Null on a GPU, where the kernel is found in the image by name. */
  opkiln_cpu_kernel cpu_kernel;
  const char *name;
  int32_t tiles_slot;
  /* GPU only: the size of a block. */
  int32_t threads;
  /* Not 0 if this step is the last of so many that form a loop. `loop_slot`
   * then holds the trip, and the next slot the number of trips. */
  int32_t loop_steps;
  int32_t loop_slot;
} opkiln_step;

/* How one variant of an operator runs on one target. */
typedef struct opkiln_plan {
  /* Checks scalar constraints, and computes locals and the workspace size. */
  void (*prepare)(uint64_t *frame);
  int32_t pool_slot;
  /* The end of the pool, and the size of a GPU kernel's one parameter. */
  int32_t num_slots;
  bool kernels_can_fail;
  int32_t num_steps;
  const opkiln_step *steps;
} opkiln_plan;

typedef enum opkiln_architecture {
  /* What every processor of the platform has: SSE2, or NEON. */
  OPKILN_BASELINE,
  OPKILN_X86_64_V3,
  OPKILN_X86_64_V4,
  OPKILN_CUDA,
} opkiln_architecture;

/* The kernel of a GPU image that adds the offset slot to the device's state. It
 * takes OPKILN_HEADER_SLOTS slots and one thread. */
#define OPKILN_ADVANCE_KERNEL "advance_rng"

typedef struct opkiln_target {
  const char *name;
  opkiln_architecture architecture;
  /* 90 for sm_90. It is 0 for cuda-sim, and only its driver reports 0. */
  int32_t compute_capability;
  /* PTX text, or an opkiln_sim_image. */
  const void *image;
  /* Optional. */
  const void *cubin;
  /* One for each variant. */
  const opkiln_plan *plans;
} opkiln_target;

struct opkiln_unifier;

typedef struct opkiln_implementation {
  /* Generated: applies each rule once, by calls to the primitives of unify.h.
   */
  void (*apply_rules)(struct opkiln_unifier *unifier);
  int32_t num_variants;
  /* For each variant, the dtypes that it serves for each type variable. */
  const opkiln_dtype_set *variant_dtypes;
  int32_t num_targets;
  const opkiln_target *targets;
  int32_t num_checks;
  const opkiln_check *checks;
  /* Every draw is keyed by an element of the first output. */
  bool shardable;
  /* A zeroed, writable word in which the runtime keeps loaded GPU images. */
  void **loaded_images;
  /* For each variant, a bit for each tensor that it lacks. Null if none can be
   * absent. */
  const uint64_t *variant_absences;
} opkiln_implementation;

/* What a descriptor's function pointers point to. */
opkiln_status opkiln_run_call(const opkiln_operator *op,
                              opkiln_context *context,
                              const DLTensor *const *tensors,
                              const opkiln_value *params, opkiln_rng *rng);
opkiln_status opkiln_run_infer(const opkiln_operator *op,
                               opkiln_context *context, opkiln_type *types,
                               const opkiln_value *params, uint32_t flags);
opkiln_status opkiln_run_workspace_size(const opkiln_operator *op,
                                        opkiln_context *context,
                                        const opkiln_type *types,
                                        const opkiln_value *params,
                                        DLDeviceType device, size_t *bytes);

/* A correctly rounded a * b + c, for processors without the instruction. */
double opkiln_fma(double a, double b, double c);

/* What a cuda-sim kernel knows of its thread. */
typedef struct opkiln_sim_thread opkiln_sim_thread;
struct opkiln_sim_thread {
  int64_t thread;
  int64_t block;
  /* The block's shared memory, aligned to 64 bytes. */
  void *shared;
  void (*barrier)(opkiln_sim_thread *self);
  /* All 32 threads of a warp call it; each gets the `value` of lane `from`. */
  uint32_t (*shuffle)(opkiln_sim_thread *self, uint32_t value, int32_t from);
};

typedef struct opkiln_sim_kernel {
  const char *name;
  void (*run)(const uint64_t *frame, opkiln_sim_thread *self);
  int64_t frame_bytes;
  int64_t shared_bytes;
  /* Without barriers or shuffles, threads may run one after another. */
  int64_t synchronizes;
} opkiln_sim_kernel;

typedef struct opkiln_sim_image {
  int64_t num_kernels;
  const opkiln_sim_kernel *kernels;
} opkiln_sim_image;

#ifdef __cplusplus
}
#endif

#endif /* OPKILN_PLAN_H */
