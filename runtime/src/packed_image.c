#include "packed_image.h"

#include <stdlib.h>
#include <string.h>

enum { LONG_LENGTH = 15, SHORTEST_MATCH = 4 };

/* A length starts as half of a token, and may go on in further bytes. */
static size_t read_length(const uint8_t **next, size_t length) {
  if (length == LONG_LENGTH)
    do
      length += **next;
    while (*(*next)++ == UINT8_MAX);
  return length;
}

/* The runtime may link only libc, hence not liblz4. The block is a constant of
 * the library, and so needs no more checks than its code does. */
static void decode(const uint8_t *next, uint8_t *out, const uint8_t *end) {
  for (;;) {
    unsigned token = *next++;
    size_t literals = read_length(&next, token >> 4);
    memcpy(out, next, literals);
    out += literals;
    next += literals;
    if (out == end)
      return;

    const uint8_t *earlier = out - (next[0] | next[1] << 8);
    next += 2;
    size_t repeated = SHORTEST_MATCH + read_length(&next, token & LONG_LENGTH);
    /* Byte by byte, since a match may overlap what it writes. */
    while (repeated--)
      *out++ = *earlier++;
  }
}

const void *opkiln_unpack_image(const void *image, void **owned) {
  *owned = NULL;
  uint32_t mark;
  memcpy(&mark, image, sizeof mark);
  if (mark != OPKILN_PACKED_MARK)
    return image;
  const opkiln_packed_image *packed = image;
  uint8_t *bytes = malloc(packed->unpacked_size);
  if (bytes)
    decode((const uint8_t *)(packed + 1), bytes, bytes + packed->unpacked_size);
  *owned = bytes;
  return bytes;
}
