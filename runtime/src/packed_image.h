/* How a library stores PTX and cubins. */
#ifndef OPKILN_RUNTIME_PACKED_IMAGE_H
#define OPKILN_RUNTIME_PACKED_IMAGE_H

#include <stdint.h>

/* "LZ4:", with which no PTX, cubin or opkiln_sim_image starts. */
enum { OPKILN_PACKED_MARK = 0x3a345a4c };

/* One block in LZ4's format follows. */
typedef struct opkiln_packed_image {
  uint32_t mark;
  uint32_t unpacked_size;
} opkiln_packed_image;

/* The image as the driver takes it: `image` itself unless it is packed, and
 * otherwise a copy, which is also left in `*owned` for the caller to free. Null
 * if memory is short. */
const void *opkiln_unpack_image(const void *image, void **owned);

#endif /* OPKILN_RUNTIME_PACKED_IMAGE_H */
