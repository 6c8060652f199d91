# Writes the SHA-256 of each of SOURCES to OUTPUT, as C string literals.
set(text "")
foreach(source IN LISTS SOURCES)
  file(SHA256 "${source}" digest)
  string(APPEND text "\"${digest}\"\n")
endforeach()
file(WRITE "${OUTPUT}" "${text}")
