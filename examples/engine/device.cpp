#include "device.h"

#include <algorithm>
#include <dlfcn.h>
#include <new>
#include <stdexcept>
#include <string>
#include <vector>

namespace engine {
namespace {

class cpu_device final : public device {
public:
  ~cpu_device() override {
    for (void *block : blocks)
      operator delete(block, alignment);
  }

  DLDevice describe() const override { return {kDLCPU, 0}; }
  void *allocate(size_t bytes) override {
    return blocks.emplace_back(operator new(bytes, alignment));
  }
  void upload(void *to, const void *from, size_t bytes) override {
    memcpy(to, from, bytes);
  }
  void download(void *to, const void *from, size_t bytes) override {
    memcpy(to, from, bytes);
  }

private:
  static constexpr std::align_val_t alignment{OPKILN_WORKSPACE_ALIGNMENT};
  std::vector<void *> blocks;
};

/// It opens the driver itself, so that the example needs no CUDA toolkit. An
/// engine that links the CUDA runtime would call cudaMalloc and the like.
class cuda_device final : public device {
public:
  cuda_device() {
    if (!driver)
      throw std::runtime_error(dlerror());
    int handle = 0;
    void *primary = nullptr;
    call("cuInit", 0U);
    call("cuDeviceGet", &handle, 0);
    call("cuDevicePrimaryCtxRetain", &primary, handle);
    call("cuCtxSetCurrent", primary);
    call("cuStreamCreate", &queue, 0U);
  }
  ~cuda_device() override {
    for (void *block : blocks)
      try_call("cuMemFree_v2", block);
    try_call("cuStreamDestroy_v2", queue);
  }

  DLDevice describe() const override { return {kDLCUDA, 0}; }
  void *stream() const override { return queue; }
  void *allocate(size_t bytes) override {
    void *block = nullptr;
    call("cuMemAlloc_v2", &block, std::max<size_t>(bytes, 1));
    return blocks.emplace_back(block);
  }
  void upload(void *to, const void *from, size_t bytes) override {
    call("cuMemcpyHtoDAsync_v2", to, from, bytes, queue);
  }
  void download(void *to, const void *from, size_t bytes) override {
    call("cuMemcpyDtoHAsync_v2", to, from, bytes, queue);
    call("cuStreamSynchronize", queue);
  }

private:
  template <typename... Types> int try_call(const char *name, Types... values) {
    auto *function = reinterpret_cast<int (*)(Types...)>(dlsym(driver, name));
    return function ? function(values...) : -1;
  }

  template <typename... Types> void call(const char *name, Types... values) {
    if (int result = try_call(name, values...))
      throw std::runtime_error(name +
                               (" gave error " + std::to_string(result)));
  }

  void *driver = dlopen("libcuda.so.1", RTLD_NOW);
  void *queue = nullptr;
  std::vector<void *> blocks;
};

} // namespace

std::unique_ptr<device> open_cpu() { return std::make_unique<cpu_device>(); }
std::unique_ptr<device> open_cuda() { return std::make_unique<cuda_device>(); }

} // namespace engine
