// Memory that the binding owns, and its few direct uses of the CUDA driver.
#ifndef OPKILN_PYTHON_MEMORY_H
#define OPKILN_PYTHON_MEMORY_H

#include "Tensor.h"

extern "C" {
#include "cuda_driver.h"
}

namespace opkiln::python {

/// Aligned as a workspace must be.
class Memory {
public:
  Memory(Device Where, size_t Bytes);
  Memory(const Memory &) = delete;
  Memory &operator=(const Memory &) = delete;
  /// On a GPU, it first waits for all work there.
  ~Memory();

  /// Returns when the bytes have arrived.
  void fill(const void *HostBytes);

  void *Data = nullptr;
  size_t Size;

private:
  const opkiln_device *GPU = nullptr;
};

void waitForStream(int32_t DeviceId, void *Stream);
bool isCapturing(const opkiln_operator &Op, int32_t DeviceId, void *Stream);

} // namespace opkiln::python

#endif // OPKILN_PYTHON_MEMORY_H
