// The engine's own allocator, for each kind of device.
#ifndef ENGINE_DEVICE_H
#define ENGINE_DEVICE_H

#include <opkiln/opkiln.h>

#include <memory>

namespace engine {

class device {
public:
  virtual ~device() = default;

  virtual DLDevice describe() const = 0;
  /// The stream on which kernels and copies run.
  virtual void *stream() const { return nullptr; }
  /// Aligned as a workspace must be. It lives as long as the device.
  virtual void *allocate(size_t bytes) = 0;
  virtual void upload(void *to, const void *from, size_t bytes) = 0;
  virtual void download(void *to, const void *from, size_t bytes) = 0;
};

std::unique_ptr<device> open_cpu();
std::unique_ptr<device> open_cuda();

} // namespace engine

#endif // ENGINE_DEVICE_H
