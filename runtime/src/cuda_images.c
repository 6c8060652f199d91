#include "cuda_images.h"

#include "errors.h"
#include "packed_image.h"

#include <pthread.h>
#include <stdlib.h>

/* An operator's `loaded_images` heads a list of these. They are only ever
 * added, under the mutex, so readers need no lock. */
typedef struct image {
  const struct image *next;
  const opkiln_device *device;
  const opkiln_target *target;
  CUfunction advance_rng;
  /* The steps of each plan in turn. */
  CUfunction steps[];
} image;

static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;

static const image *first_image(const opkiln_operator *op) {
  return __atomic_load_n(op->implementation->loaded_images, __ATOMIC_ACQUIRE);
}

static const image *find_image(const opkiln_operator *op,
                               const opkiln_device *device,
                               const opkiln_target *target) {
  const image *found = first_image(op);
  while (found && (found->device != device || found->target != target))
    found = found->next;
  return found;
}

static size_t steps_before(const opkiln_target *target, int32_t variant) {
  size_t count = 0;
  for (int32_t i = 0; i < variant; ++i)
    count += (size_t)target->plans[i].num_steps;
  return count;
}

static bool load_cubin(const void *cubin, CUmodule *module) {
  void *owned;
  cubin = opkiln_unpack_image(cubin, &owned);
  bool is_loaded =
      cubin && opkiln_cuda.cuModuleLoadData(module, cubin) == CUDA_SUCCESS;
  free(owned);
  return is_loaded;
}

static opkiln_status load_module(const opkiln_operator *op,
                                 opkiln_context *context, const image *loaded,
                                 CUmodule *module) {
  const opkiln_target *target = loaded->target;
  /* A cubin runs within its major version only, and a driver older than the
   * assembler may refuse it even there. */
  if (target->cubin &&
      target->compute_capability / 10 == loaded->device->capability / 10 &&
      load_cubin(target->cubin, module))
    return OPKILN_OK;
  void *owned;
  const void *code = opkiln_unpack_image(target->image, &owned);
  if (!code)
    return opkiln_fail(op, context, OPKILN_ERROR_DEVICE, "out of host memory");
  opkiln_status status =
      OPKILN_DRIVER(op, context, cuModuleLoadData, module, code);
  free(owned);
  return status;
}

static opkiln_status find_functions(const opkiln_operator *op,
                                    opkiln_context *context, CUmodule module,
                                    image *loaded) {
  CUfunction *next = loaded->steps;
  for (int32_t v = 0; v < op->implementation->num_variants; ++v) {
    const opkiln_plan *plan = &loaded->target->plans[v];
    for (int32_t i = 0; i < plan->num_steps; ++i)
      OPKILN_TRY(OPKILN_DRIVER(op, context, cuModuleGetFunction, next++, module,
                               plan->steps[i].name));
  }
  if (op->draw_sites == 0)
    return OPKILN_OK;
  return OPKILN_DRIVER(op, context, cuModuleGetFunction, &loaded->advance_rng,
                       module, OPKILN_ADVANCE_KERNEL);
}

static opkiln_status add_image(const opkiln_operator *op,
                               opkiln_context *context,
                               const opkiln_device *device,
                               const opkiln_target *target) {
  size_t steps = steps_before(target, op->implementation->num_variants);
  image *loaded = malloc(sizeof *loaded + steps * sizeof(CUfunction));
  if (!loaded)
    return opkiln_fail(op, context, OPKILN_ERROR_DEVICE, "out of host memory");
  *loaded = (image){first_image(op), device, target, NULL};

  CUstreamCaptureMode mode = opkiln_leave_capture();
  CUmodule module;
  opkiln_status status = load_module(op, context, loaded, &module);
  if (status == OPKILN_OK) {
    status = find_functions(op, context, module, loaded);
    if (status != OPKILN_OK)
      opkiln_cuda.cuModuleUnload(module);
  }
  opkiln_resume_capture(mode);

  if (status == OPKILN_OK)
    __atomic_store_n(op->implementation->loaded_images, loaded,
                     __ATOMIC_RELEASE);
  else
    free(loaded);
  return status;
}

opkiln_status opkiln_load_kernels(const opkiln_operator *op,
                                  opkiln_context *context,
                                  const opkiln_device *device,
                                  const opkiln_target *target, int32_t variant,
                                  opkiln_kernels *kernels) {
  const image *loaded = find_image(op, device, target);
  if (!loaded) {
    pthread_mutex_lock(&loading);
    opkiln_status status = find_image(op, device, target)
                               ? OPKILN_OK
                               : add_image(op, context, device, target);
    pthread_mutex_unlock(&loading);
    OPKILN_TRY(status);
    loaded = find_image(op, device, target);
  }
  *kernels = (opkiln_kernels){loaded->steps + steps_before(target, variant),
                              loaded->advance_rng};
  return OPKILN_OK;
}
