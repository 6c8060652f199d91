// Memory for the lists of one call. A small call would spend a tenth of its
// time in the virtual functions of std::pmr.
#ifndef OPKILN_PYTHON_SCRATCH_H
#define OPKILN_PYTHON_SCRATCH_H

#include <array>
#include <forward_list>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace opkiln::python {

class Scratch {
public:
  /// The items are default-initialised, and it never destroys them.
  template <typename T> std::span<T> make(size_t Count) {
    static_assert(alignof(T) <= alignof(Word));
    size_t Needed = (Count * sizeof(T) + sizeof(Word) - 1) / sizeof(Word);
    Word *Start = Used + Needed <= Stack.size()
                      ? Stack.data() + std::exchange(Used, Used + Needed)
                      : Heap.emplace_front(Needed).data();
    std::span<T> Items(reinterpret_cast<T *>(Start), Count);
    std::ranges::uninitialized_default_construct(Items);
    return Items;
  }

private:
  struct alignas(8) Word {
    std::array<std::byte, 8> Bytes;
  };

  std::array<Word, 512> Stack;
  size_t Used = 0;
  std::forward_list<std::vector<Word>> Heap;
};

} // namespace opkiln::python

#endif // OPKILN_PYTHON_SCRATCH_H
