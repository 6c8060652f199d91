/* Loads an operator's GPU code, once for each device and target. */
#ifndef OPKILN_RUNTIME_CUDA_IMAGES_H
#define OPKILN_RUNTIME_CUDA_IMAGES_H

#include "cuda_driver.h"
#include "opkiln/plan.h"

typedef struct opkiln_kernels {
  /* One for each step of the plan. */
  const CUfunction *steps;
  /* Null if the operator draws nothing. */
  CUfunction advance_rng;
} opkiln_kernels;

/* The device's context must be current. */
opkiln_status opkiln_load_kernels(const opkiln_operator *op,
                                  opkiln_context *context,
                                  const opkiln_device *device,
                                  const opkiln_target *target, int32_t variant,
                                  opkiln_kernels *kernels);

#endif /* OPKILN_RUNTIME_CUDA_IMAGES_H */
