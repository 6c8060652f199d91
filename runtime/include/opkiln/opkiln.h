/* The C ABI of libraries that opkiln generates. See docs/c-api.md. */
#ifndef OPKILN_OPKILN_H
#define OPKILN_OPKILN_H

#include <dlpack/dlpack.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
  OPKILN_ABI_VERSION = 1,
  OPKILN_MAX_RANK = 16,
  OPKILN_ERROR_CAPACITY = 512,
  OPKILN_WORKSPACE_ALIGNMENT = 64,
  /* A rank or size that inference has yet to find. */
  OPKILN_UNKNOWN = -1,
  /* The rank, in an opkiln_type, of a tensor that is left out. */
  OPKILN_ABSENT = -2,
};

typedef enum opkiln_status {
  OPKILN_OK = 0,
  /* Inference found no conflict, but something is still unknown. */
  OPKILN_INCOMPLETE,
  OPKILN_ERROR_SHAPE,
  OPKILN_ERROR_DTYPE,
  /* A parameter or an element breaks a named constraint. */
  OPKILN_ERROR_VALUE,
  OPKILN_ERROR_INDEX,
  OPKILN_ERROR_WORKSPACE,
  OPKILN_ERROR_DEVICE,
  /* A null pointer, an overlapping output, a wrong ABI version and the like. */
  OPKILN_ERROR_USAGE,
} opkiln_status;

typedef enum opkiln_dtype {
  OPKILN_DTYPE_UNKNOWN = 0,
  OPKILN_BOOL,
  OPKILN_INT8,
  OPKILN_UINT8,
  OPKILN_INT32,
  OPKILN_INT64,
  OPKILN_FLOAT16,
  OPKILN_BFLOAT16,
  OPKILN_FLOAT32,
  OPKILN_FLOAT64,
} opkiln_dtype;

/* Bit d is set when dtype d is a member. */
typedef uint32_t opkiln_dtype_set;

/* The whole state of a random stream. */
typedef struct opkiln_rng {
  uint64_t seed;
  uint64_t offset;
} opkiln_rng;

/* The value of a shape parameter. A rank of OPKILN_UNKNOWN leaves it out. */
typedef struct opkiln_shape {
  int32_t rank;
  const int64_t *sizes;
} opkiln_shape;

/* The value of one parameter; its kind says which member is read. */
typedef union opkiln_value {
  /* Int, bool, axis, enum (its position) and dtype (0 leaves it out). */
  int64_t integer;
  double real;
  opkiln_shape shape;
} opkiln_value;

/* What is known about a tensor. Inference refines it in place. */
typedef struct opkiln_type {
  opkiln_dtype dtype;
  int32_t rank;
  int64_t sizes[OPKILN_MAX_RANK];
} opkiln_type;

typedef enum opkiln_infer_flag {
  OPKILN_INFER_SHAPES = 1,
  OPKILN_INFER_DTYPES = 2,
  /* Fill what is still unknown at the end from the spec's defaults. */
  OPKILN_INFER_DEFAULTS = 4,
  OPKILN_INFER_ALL = 7,
} opkiln_infer_flag;

/* Places the first output inside a larger logical tensor. */
typedef struct opkiln_shard {
  int32_t rank;
  const int64_t *whole_shape;
  const int64_t *origin;
} opkiln_shard;

/* Runs task(data, i) once for each i in [0, count), and then returns. */
typedef void (*opkiln_parallel_for)(void *host, int64_t count,
                                    void (*task)(void *data, int64_t index),
                                    void *data);

typedef struct opkiln_context opkiln_context;

/* What the first CUDA call attaches to a context. */
typedef struct opkiln_device_state {
  opkiln_status (*wait)(opkiln_context *context);
  void (*release)(opkiln_context *context);
} opkiln_device_state;

/* How calls run. One thread uses a context at a time. */
struct opkiln_context {
  uint32_t abi_version;
  /* At most this many threads; 0 means one for each available core. */
  int32_t num_threads;
  /* When set, opkiln starts no thread of its own. */
  opkiln_parallel_for parallel_for;
  void *parallel_for_host;
  /* A CUstream; null is the default stream. */
  void *stream;
  /* On the tensors' device, aligned to OPKILN_WORKSPACE_ALIGNMENT. */
  void *workspace;
  size_t workspace_size;
  const opkiln_shard *shard;
  /* Forces a target by name, such as "x86-64-v3"; null picks the best. */
  const char *target;
  /* CUDA calls return at once; opkiln_context_wait reports their errors. */
  bool defer_errors;
  /* The `rng` argument of CUDA calls points to device memory. */
  bool rng_on_device;
  /* Set with OPKILN_ERROR_WORKSPACE: the bytes that the call needs. */
  size_t workspace_needed;
  /* Private. */
  opkiln_device_state *device_state;
  /* The message of the last call that failed. */
  char error[OPKILN_ERROR_CAPACITY];
};

static inline void opkiln_context_init(opkiln_context *context) {
  memset(context, 0, sizeof *context);
  context->abi_version = OPKILN_ABI_VERSION;
}

/* Waits for the context's stream and returns the earliest deferred error. */
static inline opkiln_status opkiln_context_wait(opkiln_context *context) {
  return context->device_state ? context->device_state->wait(context)
                               : OPKILN_OK;
}

/* Frees what CUDA calls attached. The context stays usable. */
static inline void opkiln_context_release(opkiln_context *context) {
  if (context->device_state)
    context->device_state->release(context);
}

/* For an input that may be a count: the int64 values from 0 to *count - 1. It
 * is on no device, and its type is int64[*count]. */
static inline DLTensor opkiln_count(int64_t *count) {
  DLTensor tensor;
  memset(&tensor, 0, sizeof tensor);
  tensor.ndim = 1;
  tensor.shape = count;
  tensor.dtype.code = kDLInt;
  tensor.dtype.bits = 64;
  tensor.dtype.lanes = 1;
  return tensor;
}

/* For an input that may be a scalar: a tensor of rank 0 on the host. A call on
 * any device reads it at once, and passes it by value. */
static inline DLTensor opkiln_int_scalar(int64_t *value) {
  DLTensor tensor = opkiln_count(NULL);
  tensor.ndim = 0;
  tensor.data = value;
  tensor.device.device_type = kDLCPU;
  return tensor;
}

static inline DLTensor opkiln_float_scalar(double *value) {
  DLTensor tensor = opkiln_int_scalar(NULL);
  tensor.data = value;
  tensor.dtype.code = kDLFloat;
  return tensor;
}

typedef enum opkiln_param_kind {
  OPKILN_PARAM_FLOAT,
  OPKILN_PARAM_INT,
  OPKILN_PARAM_BOOL,
  OPKILN_PARAM_ENUM,
  OPKILN_PARAM_DTYPE,
  OPKILN_PARAM_SHAPE,
  OPKILN_PARAM_AXIS,
} opkiln_param_kind;

typedef struct opkiln_param {
  const char *name;
  const char *doc;
  opkiln_param_kind kind;
  bool required;
  /* What to pass when the caller gives nothing. */
  opkiln_value default_value;
  int32_t num_choices;
  const char *const *choices;
  /* Dtype: the type variable that it names. Shape and axis: the dimension.
   * Int: the dimension whose size it gives, or -1. Bool: the group
   * that it makes one axis of size 1 or none, or -1. */
  int32_t binds;
  /* Axis: the tensor whose axes it counts. */
  int32_t tensor;
  /* It is an input, of the same name, of the operator's `tensor_form`. */
  bool may_be_tensor;
} opkiln_param;

typedef struct opkiln_type_variable {
  const char *name;
  opkiln_dtype_set allowed;
  opkiln_dtype fallback;
} opkiln_type_variable;

enum { OPKILN_TERM_RANK = -1 };

typedef struct opkiln_term {
  int64_t factor;
  int32_t dimension;
  /* The axis of the dimension whose size counts, or 1 if it has no such axis.
   * With OPKILN_TERM_RANK, its number of axes counts. */
  int32_t axis;
} opkiln_term;

/* One axis (`n`), a group of any number of axes (`outer...`), or one axis whose
 * size is a sum (`2 * n + 1`, `3`): its constant plus its terms. */
typedef struct opkiln_dimension {
  const char *name;
  bool is_group;
  bool is_sum;
  int32_t num_terms;
  const opkiln_term *terms;
  int64_t constant;
  /* A group that has no axis in inference. A call gives it the last axes of the
   * dimension before it along which no input varies. */
  bool is_row;
} opkiln_dimension;

typedef enum opkiln_tensor_role {
  OPKILN_TENSOR_PLAIN,
  /* An input that may be null. It is given if and only if input `partner` is.
   */
  OPKILN_TENSOR_OPTIONAL,
  /* An input that may be an opkiln_count, the size of dimension `partner`. */
  OPKILN_TENSOR_OR_COUNT,
  /* An input that may be a scalar of the dtype `partner`, from
   * opkiln_float_scalar or opkiln_int_scalar. */
  OPKILN_TENSOR_OR_SCALAR,
  /* An output that is added to when parameter `partner` is OPKILN_REQ_ADD. */
  OPKILN_TENSOR_ACCUMULATED,
  /* An output that may be the same tensor as input `partner`. */
  OPKILN_TENSOR_IN_PLACE,
  /* An output that is null unless the bool parameter `partner` is true. */
  OPKILN_TENSOR_ON_REQUEST,
} opkiln_tensor_role;

/* The choices of the parameter of an accumulated output. */
enum { OPKILN_REQ_WRITE, OPKILN_REQ_ADD };

typedef struct opkiln_tensor {
  const char *name;
  const char *doc;
  int32_t type_variable;
  int32_t num_dimensions;
  const int32_t *dimensions;
  /* An input that may lack leading axes, or have size 1 on any axis. */
  bool broadcasts;
  opkiln_tensor_role role;
  int32_t partner;
} opkiln_tensor;

/* What of a forward call an argument of a gradient is. */
typedef enum opkiln_gradient_source {
  /* Tensor `index`, an input or an output; its shape; its dtype. */
  OPKILN_GRADIENT_TENSOR,
  OPKILN_GRADIENT_SHAPE,
  OPKILN_GRADIENT_DTYPE,
  /* The gradient with respect to tensor `index`, an output. */
  OPKILN_GRADIENT_INCOMING,
  /* The value of parameter `index`. */
  OPKILN_GRADIENT_PARAM,
  OPKILN_GRADIENT_CONSTANT,
} opkiln_gradient_source;

typedef struct opkiln_gradient_argument {
  /* An input or a parameter of the operator that is called. */
  const char *name;
  opkiln_gradient_source source;
  int32_t index;
  opkiln_value constant;
} opkiln_gradient_argument;

/* The gradient with respect to an input is one output of a call of the operator
 * named `callee`. If that draws, it starts from the forward call's state. */
typedef struct opkiln_gradient {
  int32_t input;
  /* Null for an input whose values are not read, so that its gradient is 0. */
  const char *callee;
  /* Counted from the callee's first output. */
  int32_t output;
  int32_t num_arguments;
  const opkiln_gradient_argument *arguments;
} opkiln_gradient;

typedef struct opkiln_operator opkiln_operator;

/* The static descriptor of an operator. Tensor lists hold the inputs, then the
 * outputs; a null `params` means every default. */
struct opkiln_operator {
  uint32_t abi_version;
  const char *name;
  const char *summary;
  const char *doc;
  int32_t num_inputs;
  int32_t num_outputs;
  const opkiln_tensor *tensors;
  int32_t num_params;
  const opkiln_param *params;
  int32_t num_type_variables;
  const opkiln_type_variable *type_variables;
  int32_t num_dimensions;
  const opkiln_dimension *dimensions;
  /* How far a call advances the offset; 0 when the operator draws nothing. */
  int32_t draw_sites;

  opkiln_status (*call)(const opkiln_operator *op, opkiln_context *context,
                        const DLTensor *const *tensors,
                        const opkiln_value *params, opkiln_rng *rng);
  /* `flags` is a union of opkiln_infer_flag. */
  opkiln_status (*infer)(const opkiln_operator *op, opkiln_context *context,
                         opkiln_type *types, const opkiln_value *params,
                         uint32_t flags);
  /* The workspace that a call with these complete types needs on `device`. */
  opkiln_status (*workspace_size)(const opkiln_operator *op,
                                  opkiln_context *context,
                                  const opkiln_type *types,
                                  const opkiln_value *params,
                                  DLDeviceType device, size_t *bytes);
  /* Private: see plan.h. */
  const struct opkiln_implementation *implementation;
  /* The same operator, but with each parameter that may be a tensor as a
   * further input; null if there is no such parameter. */
  const opkiln_operator *tensor_form;
  int32_t num_gradients;
  const opkiln_gradient *gradients;
};

/* A shared library exports `const opkiln_library *opkiln_get_library(void)`. */
typedef struct opkiln_library {
  uint32_t abi_version;
  const char *name;
  int32_t num_operators;
  const opkiln_operator *const *operators;
} opkiln_library;

#ifdef __cplusplus
}
#endif

#endif /* OPKILN_OPKILN_H */
