#!/bin/bash
# Usage: check-symbols.sh CC ARCHIVE. The runtime must link against libc alone,
# export its public functions, and define no name that a host could define.
set -euo pipefail
library=$(mktemp)
trap 'rm -f "$library"' EXIT
"$1" -shared -nodefaultlibs -Wl,--no-undefined -o "$library" \
  -Wl,--whole-archive "$2" -Wl,--no-whole-archive -lc
exported=$(nm --dynamic --defined-only --just-symbols "$library" | xargs)
foreign=$(nm --extern-only --defined-only --just-symbols "$2" | sed '/^opkiln_/d')
if [[ $exported != "opkiln_bind opkiln_parse_attributes opkiln_run_binding" || -n $foreign ]]; then
  echo "exported: $exported; without the prefix: $foreign" >&2
  exit 1
fi
