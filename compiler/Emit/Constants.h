// Writes the structs of the C ABI as LLVM constants. A table is filled in as
// the real C struct, so its layout cannot drift from the headers'.
#ifndef OPKILN_COMPILER_EMIT_CONSTANTS_H
#define OPKILN_COMPILER_EMIT_CONSTANTS_H

#include "llvm/ADT/StringMap.h"
#include "llvm/IR/Module.h"

#include <cstring>
#include <map>
#include <vector>

namespace opkiln {

static_assert(sizeof(void *) == 8 &&
                  llvm::endianness::native == llvm::endianness::little,
              "the compiler's struct layouts must be those of its targets");

/// Addresses by their byte offset in a table.
using Relocations = std::map<size_t, llvm::Constant *>;

/// Zeroed rows of a C struct, whose pointers are set with `point`.
template <typename Row> class Table {
public:
  explicit Table(size_t Count = 1) : Rows(Count) {
    // Padding too, so that output is reproducible.
    if (Count)
      std::memset(static_cast<void *>(Rows.data()), 0, Count * sizeof(Row));
  }

  Row &operator[](size_t Index) { return Rows[Index]; }
  Row *operator->() { return Rows.data(); }

  /// `Field` is a member of one of the rows. A null `Address` leaves it null.
  template <typename Pointee>
  void point(Pointee *const &Field, llvm::Constant *Address) {
    if (Address)
      Pointers[reinterpret_cast<const char *>(&Field) - getBytes().data()] =
          Address;
  }

  llvm::StringRef getBytes() const {
    return {reinterpret_cast<const char *>(Rows.data()),
            Rows.size() * sizeof(Row)};
  }
  const Relocations &getPointers() const { return Pointers; }

private:
  std::vector<Row> Rows;
  Relocations Pointers;
};

/// Adds private constants to a module. An empty table or array gives null.
class ConstantPool {
public:
  explicit ConstantPool(llvm::Module &Module) : Module(Module) {}

  template <typename Row> llvm::GlobalVariable *add(const Table<Row> &Rows) {
    return addBytes(Rows.getBytes(), alignof(Row), Rows.getPointers());
  }

  template <typename Plain>
  llvm::GlobalVariable *addArray(const std::vector<Plain> &Elements) {
    return addBytes({reinterpret_cast<const char *>(Elements.data()),
                     Elements.size() * sizeof(Plain)},
                    alignof(Plain));
  }

  llvm::GlobalVariable *addBytes(llvm::StringRef Bytes, size_t Alignment,
                                 const Relocations &Pointers = {});
  llvm::GlobalVariable *addString(llvm::StringRef Text);
  llvm::GlobalVariable *addStrings(llvm::ArrayRef<std::string> Texts);
  /// A writable null pointer.
  llvm::GlobalVariable *addWord();

  /// Symbols that another object of the library defines.
  llvm::Constant *declareFunction(llvm::StringRef Name);
  llvm::Constant *declareData(llvm::StringRef Name);

private:
  llvm::Module &Module;
  llvm::StringMap<llvm::GlobalVariable *> Strings;
};

} // namespace opkiln

#endif // OPKILN_COMPILER_EMIT_CONSTANTS_H
