#include "Fiber.h"

#include <new>
#include <sys/mman.h>

namespace opkiln::sim {
namespace {

constexpr size_t GuardBytes = 4096;
constexpr size_t StackBytes = size_t{128} << 10;
constexpr size_t SavedRegisters = 6;

/// Saves the registers that a call preserves, and returns on the other stack.
__attribute__((naked, noinline)) void switchStacks(void ** /*Save*/,
                                                   void * /*Next*/) {
  asm(R"(
    .irp register, rbp, rbx, r12, r13, r14, r15
      push %\register
    .endr
    mov %rsp, (%rdi)
    mov %rsi, %rsp
    .irp register, r15, r14, r13, r12, rbx, rbp
      pop %\register
    .endr
    ret
  )");
}

} // namespace

Fiber::Fiber()
    : Stack(
          static_cast<char *>(mmap(nullptr, StackBytes, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
  if (Stack == MAP_FAILED)
    throw std::bad_alloc();
  mprotect(Stack, GuardBytes, PROT_NONE);
}

Fiber::~Fiber() { munmap(Stack, StackBytes); }

void Fiber::restart(void (*Entry)()) {
  // The top word stands for Entry's return address, which aligns its frame.
  void **Top = reinterpret_cast<void **>(Stack + StackBytes);
  Top[-2] = reinterpret_cast<void *>(Entry);
  Suspended = static_cast<void *>(Top - 2 - SavedRegisters);
}

void Fiber::resume() { switchStacks(&Resumer, Suspended); }

void Fiber::suspend() { switchStacks(&Suspended, Resumer); }

} // namespace opkiln::sim
