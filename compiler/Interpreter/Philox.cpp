#include "compiler/Interpreter/Philox.h"

#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/MathExtras.h"

using llvm::Hi_32;
using llvm::Lo_32;

namespace opkiln::interpreter {

std::array<uint32_t, 4> philox(uint64_t Seed, uint64_t Offset, uint64_t Block,
                               uint64_t Attempt) {
  constexpr unsigned BlockBits = 44;
  if (!llvm::isUInt<BlockBits>(Block) || !llvm::isUInt<64 - BlockBits>(Attempt))
    llvm::reportFatalInternalError("a draw passes a field of the counter");

  uint64_t Low = Block + (Attempt << BlockBits);
  std::array Words{Lo_32(Low), Hi_32(Low), Lo_32(Offset), Hi_32(Offset)};
  std::array Key{Lo_32(Seed), Hi_32(Seed)};
  for (int Round = 0; Round < 10; ++Round) {
    uint64_t First = uint64_t{0xD2511F53} * Words[0];
    uint64_t Second = uint64_t{0xCD9E8D57} * Words[2];
    Words = {Hi_32(Second) ^ Words[1] ^ Key[0], Lo_32(Second),
             Hi_32(First) ^ Words[3] ^ Key[1], Lo_32(First)};
    Key[0] += 0x9E3779B9;
    Key[1] += 0xBB67AE85;
  }
  return Words;
}

} // namespace opkiln::interpreter
