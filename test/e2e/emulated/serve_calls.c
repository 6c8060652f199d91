/* Makes the calls that harness/emulator.py lays out in a file that both map.
 * Usage: serve_calls FILE BYTES. It writes the address of its mapping, and then
 * answers the address of each request with a status. */
#include <opkiln/opkiln.h>

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

const opkiln_library *opkiln_get_library(void);

typedef struct request {
  const char *name;
  opkiln_context *context;
  const DLTensor *const *tensors;
  const opkiln_value *params;
  opkiln_rng *rng;
  bool is_tensor_form;
} request;

static const opkiln_operator *find_operator(const request *asked) {
  const opkiln_library *library = opkiln_get_library();
  for (int32_t i = 0; i < library->num_operators; ++i) {
    const opkiln_operator *op = library->operators[i];
    if (strcmp(op->name, asked->name) == 0)
      return asked->is_tensor_form ? op->tensor_form : op;
  }
  abort();
}

/* The size of the workspace is the target's own, so it is asked for here. */
static int32_t serve(const request *asked) {
  const opkiln_operator *op = find_operator(asked);
  opkiln_context *context = asked->context;
  opkiln_status status =
      op->call(op, context, asked->tensors, asked->params, asked->rng);
  if (status != OPKILN_ERROR_WORKSPACE)
    return status;
  context->workspace_size = context->workspace_needed;
  context->workspace =
      aligned_alloc(OPKILN_WORKSPACE_ALIGNMENT, context->workspace_size);
  status = op->call(op, context, asked->tensors, asked->params, asked->rng);
  free(context->workspace);
  return status;
}

static bool answer(const void *bytes, size_t size) {
  return fwrite(bytes, size, 1, stdout) == 1 && fflush(stdout) == 0;
}

int main(int count, char **arguments) {
  int file = count == 3 ? open(arguments[1], O_RDWR) : -1;
  if (file < 0)
    return EXIT_FAILURE;
  void *base = mmap(NULL, strtoull(arguments[2], NULL, 10),
                    PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (base == MAP_FAILED || !answer((const void *)&base, sizeof base))
    return EXIT_FAILURE;

  const void *asked;
  while (fread((void *)&asked, sizeof asked, 1, stdin) == 1) {
    int32_t status = serve(asked);
    if (!answer(&status, sizeof status))
      return EXIT_FAILURE;
  }
  return EXIT_SUCCESS;
}
