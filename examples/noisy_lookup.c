/* Looks up rows of a table with the library's `take`, and adds noise to them
 * with `jitter`, which is specified beside this file. */
#include "my_ops.h"

#include <stdio.h>

enum { ROWS = 3, PICKS = 2, WIDTH = 4 };

static DLTensor on_cpu(void *data, DLDataTypeCode kind, int rank,
                       int64_t *shape) {
  DLTensor tensor = {.data = data,
                     .device = {kDLCPU, 0},
                     .ndim = rank,
                     .dtype = {.code = kind, .bits = 32, .lanes = 1},
                     .shape = shape};
  return tensor;
}

int main(void) {
  float table[ROWS][WIDTH] = {{0, 1, 2, 3}, {10, 11, 12, 13}, {20, 21, 22, 23}};
  int32_t ids[PICKS] = {2, 0};
  float rows[PICKS][WIDTH];
  float noisy[PICKS][WIDTH];

  int64_t table_shape[] = {ROWS, WIDTH};
  int64_t rows_shape[] = {PICKS, WIDTH};
  DLTensor table_view = on_cpu(table, kDLFloat, 2, table_shape);
  DLTensor ids_view = on_cpu(ids, kDLInt, 1, rows_shape);
  DLTensor rows_view = on_cpu(rows, kDLFloat, 2, rows_shape);
  DLTensor noisy_view = on_cpu(noisy, kDLFloat, 2, rows_shape);

  opkiln_context context;
  opkiln_context_init(&context);
  opkiln_rng rng = {.seed = 7, .offset = 0};

  if (my_ops_take(&context, &table_view, &ids_view, &rows_view, 0,
                  MY_OPS_TAKE_MODE_RAISE) != OPKILN_OK ||
      my_ops_jitter(&context, &rows_view, &noisy_view, 0.1, &rng) !=
          OPKILN_OK) {
    printf("%s\n", context.error);
    return 1;
  }
  for (int pick = 0; pick < PICKS; ++pick) {
    printf("row %d:", ids[pick]);
    for (int column = 0; column < WIDTH; ++column)
      printf(" %.4f", noisy[pick][column]);
    printf("\n");
  }

  /* A bad index is a returned error, and the context stays usable. */
  ids[1] = 11;
  if (my_ops_take(&context, &table_view, &ids_view, &rows_view, 0,
                  MY_OPS_TAKE_MODE_RAISE) != OPKILN_ERROR_INDEX)
    return 1;
  printf("%s\n", context.error);

  opkiln_context_release(&context);
  return 0;
}
