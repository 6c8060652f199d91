/* Conversions between opkiln's dtypes, their names and DLPack's. */
#ifndef OPKILN_DTYPES_H
#define OPKILN_DTYPES_H

#include "opkiln/opkiln.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
  OPKILN_NUM_DTYPES = OPKILN_FLOAT64 + 1,
  /* kDLBool, which older DLPack headers lack. */
  OPKILN_DLPACK_BOOL = 6,
};

static inline bool opkiln_is_dtype(int64_t code) {
  return code > OPKILN_DTYPE_UNKNOWN && code < OPKILN_NUM_DTYPES;
}

/* "float32" and so on; "?" for anything that is not a dtype. */
static inline const char *opkiln_dtype_name(int64_t dtype) {
  static const char *const names[OPKILN_NUM_DTYPES] = {
      "?",     "bool",    "int8",     "uint8",   "int32",
      "int64", "float16", "bfloat16", "float32", "float64"};
  return names[opkiln_is_dtype(dtype) ? dtype : 0];
}

static inline DLDataType opkiln_dtype_to_dlpack(opkiln_dtype dtype) {
  static const DLDataType types[OPKILN_NUM_DTYPES] = {
      {0, 0, 0},         {OPKILN_DLPACK_BOOL, 8, 1},
      {kDLInt, 8, 1},    {kDLUInt, 8, 1},
      {kDLInt, 32, 1},   {kDLInt, 64, 1},
      {kDLFloat, 16, 1}, {kDLBfloat, 16, 1},
      {kDLFloat, 32, 1}, {kDLFloat, 64, 1}};
  return types[dtype];
}

/* OPKILN_DTYPE_UNKNOWN where opkiln has no such dtype. */
static inline opkiln_dtype opkiln_dtype_from_dlpack(DLDataType type) {
  for (int dtype = OPKILN_FLOAT64; dtype > OPKILN_DTYPE_UNKNOWN; --dtype) {
    DLDataType known = opkiln_dtype_to_dlpack((opkiln_dtype)dtype);
    if (memcmp(&type, &known, sizeof type) == 0)
      return (opkiln_dtype)dtype;
  }
  return OPKILN_DTYPE_UNKNOWN;
}

#ifdef __cplusplus
}
#endif

#endif /* OPKILN_DTYPES_H */
